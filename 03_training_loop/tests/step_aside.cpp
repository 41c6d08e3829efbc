// Tuned code that disagrees with the plain code steps aside, and nothing else does.
#include "03_training_loop/fast/step_aside.hpp"

#include "common/support/testing/testing.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

using Change = void(Context&, Tensor x);

void twice(Context&, Tensor x) { x.floats()[0] *= 2; }
void thrice(Context&, Tensor x) { x.floats()[0] *= 3; }

Versions<Change> table(const char* name, Change* tuned) {
  return {name, {{"plain", Path::cpu_plain, twice}, {"tuned", Path::cpu_fast, tuned}}};
}

}  // namespace

DEVICE_TEST("none of this stage's tuned code steps aside") {
  for_each_context(float_types, [](Context& context) {
    fast::hold_lstm_to_plain(context, 4);
    for (const Optimizer& optimizer : optimizers())
      fast::hold_optimizer_to_plain(context, optimizer);
    fast::hold_sampling_to_plain(context);
    CHECK_NOTHROW(fast::expect_all_tuned(context));
  });
}

TEST_CASE("of three operations, just the one that disagrees steps aside") {
  const Versions<Change> tables[] = {table("first", twice), table("second", thrice),
                                     table("third", twice)};
  const fast::Trial trial = [&](Context& context) {
    const Buffer x = upload(context, std::vector{1.0f}, {1});
    for (const Versions<Change>& versions : tables) versions.run(context, Tensor(x));
    return fast::Results{{download(x)}};
  };
  Context context(settings(Kernels::fast));
  CHECK(trial(context)[0].values[0] == 12);

  fast::hold_to_plain(context, trial);
  CHECK(trial(context)[0].values[0] == 8);
  CHECK(context.tuned("first"));
  CHECK_FALSE(context.tuned("second"));
  CHECK(context.tuned("third"));
  CHECK_THROWS_WITH(fast::expect_all_tuned(context), doctest::Contains("second"));
}
