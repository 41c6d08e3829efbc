#include "03_training_loop/lstm_model.hpp"
#include "03_training_loop/trainer/trainer.hpp"
#include "common/support/testing/testing.hpp"

using namespace pop;
using namespace pop::testing;

using Floats = std::vector<float>;

DEVICE_TEST("a loss scaler undoes its scale, halves it at an overflow, and doubles it in time") {
  Context context(settings(Kernels::fast));
  Arena arena(context);
  const LossScaler scaler(arena, {8, good_steps_to_double - 2});
  const Buffer counted = upload(context, Floats{20}, {1}), used = poisoned(context, {1});
  scaler.scale(context, counted, used);
  CHECK(download(counted)[0] == 2.5f);
  CHECK(download(used)[0] == 8);

  const Buffer gradients = upload(context, random_values(1, 1301, Type::f32, 8), {1301});
  scaler.unscale(context, gradients);
  CHECK(download(gradients) == random_values(1, 1301));

  const auto after = [&](float squared_norm) {
    scaler.update(context, upload(context, Floats{squared_norm}, {1}));
    return std::pair(scaler.get().scale, scaler.get().good_steps);
  };
  CHECK(after(3) == std::pair(8.0f, good_steps_to_double - 1));
  CHECK(after(3) == std::pair(16.0f, 0));
  CHECK(after(0) == std::pair(16.0f, 1));
  CHECK(after(INFINITY) == std::pair(8.0f, 0));
  CHECK(after(NAN) == std::pair(4.0f, 0));
  scaler.set({smallest_loss_scale, 5});
  CHECK(after(NAN).first == smallest_loss_scale);
  scaler.set({largest_loss_scale, good_steps_to_double - 1});
  CHECK(after(3).first == largest_loss_scale);
}

DEVICE_TEST("in fp16 an overflow skips its step and lowers the scale, also in a recorded graph") {
  if (!has_type(Type::f16)) skip("only the fast GPU path has fp16");
  const auto text = random_windows(Random(5).integers(100, 11), 4, 1);
  for_each_context({Type::f16}, [&](Context& context) {
    TrainingConfig config;
    config.batch = 2;
    LstmModel model({11, 8, 8, 1});
    Trainer trainer(context, model, config, *text);
    const auto step = [&] {
      trainer.step();
      return trainer.collect().at(0);
    };
    const auto state = [&] {
      return std::vector{download(model.parameters.masters), download(model.parameters.values),
                         download(trainer.memory().group.state[0].values),
                         download(trainer.memory().group.state[1].values)};
    };
    for (int i = 0; i < 2; ++i) CHECK(step().loss_scale == first_loss_scale(8).scale);

    // A target's logit has a gradient of nearly scale / 8, and f16 ends short of 2^16.
    const auto before = state();
    trainer.scaler().set({0x1p21f, 7});
    for (const float scale : {0x1p21f, 0x1p20f}) {
      const StepRecord record = step();
      CHECK(record.overflowed());
      CHECK(record.loss_scale == scale);
      CHECK(record.loss == doctest::Approx(std::log(11)).epsilon(0.1));
      CHECK(state() == before);
    }
    while (step().overflowed()) REQUIRE(trainer.steps() < 10);
    CHECK(trainer.scaler().get().good_steps == 1);
    CHECK(state()[0] != before[0]);
  });
}
