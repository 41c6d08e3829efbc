#include "03_training_loop/loss.hpp"
#include "03_training_loop/trainer/trainer.hpp"
#include "common/support/testing/testing.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

using Floats = std::vector<float>;

struct State {
  Floats weights, gradients, means, squares, copy;
};

State random_state(int64_t count) {
  State state = {random_values(1, count),
                 random_values(2, count),
                 random_values(3, count),
                 random_values(4, count),
                 {}};
  for (float& square : state.squares) square = square * square + 0.01f;
  return state;
}

Buffer after_zeros(const Context& context, int64_t zeros, const Floats& values) {
  const int64_t count = values.size();
  Buffer buffer(context, "a test's input", {zeros + count});
  zero(buffer.slice(0, 0, zeros));
  copy(buffer.slice(0, zeros, count), view(values));
  return buffer;
}

// The state may stand at the end of a longer one, which is zero. Its first half decays. Returns an
// empty state if the version does not take the problem.
State run(Context& context, const Version<UpdateRule>& version, const State& before,
          float squared_norm, int64_t zeros = 0) {
  const int64_t count = before.weights.size();
  const Buffer weights = after_zeros(context, zeros, before.weights);
  const Buffer gradients = after_zeros(context, zeros, before.gradients);
  const Buffer means = after_zeros(context, zeros, before.means);
  const Buffer squares = after_zeros(context, zeros, before.squares);
  const Buffer rounded =
      is_16_bit(context.type()) ? poisoned(context, weights.shape, context.type()) : Buffer();
  const Buffer norm = upload(context, Floats{squared_norm}, {1});
  TrainingConfig config;
  config.lr = 0.5;
  config.clip = 2;
  UpdateSettings settings = update_settings(config, 2);
  const Buffer on_device(context, "settings", {sizeof settings}, Type::byte);
  copy(on_device, {&settings, on_device.shape, Type::byte, Device::cpu});

  const Tensor values = rounded ? rounded : weights;
  const int64_t decaying = zeros + count / 8 * 4;
  const Update update = {weights, gradients, values, means, squares, decaying, norm, on_device};
  if (!version.takes(context, update)) return {};
  version.code(context, update);
  const auto end = [&](Tensor tensor) { return download(tensor.slice(0, zeros, count)); };
  return {end(weights), end(gradients), end(means), end(squares), end(values)};
}

bool agrees_if_taken(Context& context, const Version<UpdateRule>& version,
                     const Version<UpdateRule>& reference, int64_t count, float squared_norm,
                     int64_t zeros = 0) {
  const State before = random_state(count);
  const State after = run(context, version, before, squared_norm, zeros);
  if (after.weights.empty()) return false;

  Context cpu;
  const State expected = run(cpu, reference, before, squared_norm);
  CHECK_CLOSE(after.weights, expected.weights, tolerance(Type::f32, 8));
  CHECK_CLOSE(after.means, expected.means, tolerance(Type::f32, 2));
  CHECK_CLOSE(after.squares, expected.squares, tolerance(Type::f32, 2));
  CHECK(after.gradients == Floats(count, 0));
  CHECK(after.copy == rounded_to(context.type(), after.weights));
  return true;
}

}  // namespace

DEVICE_TEST("every optimiser agrees with the reference, clears the gradients and rounds the copy") {
  for (const auto* versions : {&sgd_versions(), &adamw_versions()}) {
    const auto test = [&](Context& context, const auto& version) {
      int taken = 0;
      for (const int64_t count : {1, 259, emulated() ? 516 : 70'004}) {
        for (const float squared_norm : {1.0f, 25.0f}) {  // the second is clipped
          taken += agrees_if_taken(context, version, versions->rows[0], count, squared_norm);
        }
      }
      CHECK(taken > 0);
    };
    for_each_version(*versions, float_types, test);
  }
}

GPU_TEST("the norm and the optimisers take more than 2^31 weights") {
  need_gpu_gib(38);
  constexpr int64_t zeros = int64_t{1} << 31;
  for_each_version(sum_versions(), {Type::f32}, [&](Context& context, const auto& version) {
    const Buffer values = after_zeros(context, zeros, {1, 2, 3, 4, 5});
    const Buffer total = poisoned(context, {1});
    version.code(context, total, values, Terms::squares);
    CHECK(download(total)[0] == 55);
  });
  for (const auto* versions : {&sgd_versions(), &adamw_versions()}) {
    for_each_version(*versions, float_types, [&](Context& context, const auto& version) {
      CHECK(agrees_if_taken(context, version, versions->rows[0], 516, 25, zeros));
    });
  }
}

DEVICE_TEST("a gradient that is not finite changes nothing") {
  for (const auto* versions : {&sgd_versions(), &adamw_versions()}) {
    for_each_version(*versions, {Type::f32}, [&](Context& context, const auto& version) {
      for (const float bad : {NAN, INFINITY}) {
        State before = random_state(64);
        before.gradients[5] = bad;
        const State after = run(context, version, before, bad);
        CHECK(after.weights == before.weights);
        CHECK(after.means == before.means);
        CHECK(after.squares == before.squares);
        CHECK(after.gradients == Floats(64, 0));
      }
    });
  }
}

TEST_CASE("the learning rate warms up, falls along a cosine and then stays") {
  TrainingConfig config;
  config.lr = 2;
  CHECK(learning_rate(config, 0) == 2);
  CHECK(learning_rate(config, 999) == 2);

  config.warmup_steps = 10;
  config.schedule_steps = 110;
  config.final_lr_share = 0.1;
  CHECK(learning_rate(config, 0) == doctest::Approx(0.2));
  CHECK(learning_rate(config, 10) == doctest::Approx(2));
  CHECK(learning_rate(config, 60) == doctest::Approx(1.1));
  CHECK(learning_rate(config, 500) == doctest::Approx(0.2));
}

TEST_CASE("with a cooldown, the learning rate stays at its peak and then falls in a line") {
  TrainingConfig config;
  config.steps = 100;
  config.lr = 3;
  config.final_lr_share = 0;
  config.cooldown_share = 0.6;
  CHECK(learning_rate(config, 0) == 3);
  CHECK(learning_rate(config, 40) == doctest::Approx(3));
  CHECK(learning_rate(config, 60) == doctest::Approx(2));
  CHECK(learning_rate(config, 99) == doctest::Approx(0.05));
  CHECK(learning_rate(config, 500) == 0);
}
