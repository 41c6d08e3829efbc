#include "05_gpt_mini/gelu.hpp"
#include "05_gpt_mini/versions.hpp"
#include "tools/course/harness/check.hpp"

void pop::course::specify(Check& check) {
  const auto sloping = [](int64_t count, bool in_place) {
    return [=](Trial& trial) {
      trial.sums_of(64);  // 1 - t * t cancels where t is near 1
      const Tensor d_in = in_place ? trial.updated("d_in", {count}) : trial.output("d_in", {count});
      const Tensor d_out = in_place ? d_in : trial.input("d_out", {count});
      trial.run(cpu::gelu_backward, gpu::gelu_backward, d_in, d_out,
                trial.input("in", {count}, -4, 4));
    };
  };
  const int count = check.odd(600, 760);
  check.trial("256 numbers", sloping(256, false));
  check.trial(concat(count, " numbers, and one array as both d_in and d_out"),
              sloping(count, true));
  check.timed("25 million numbers", sloping(int64_t{8192} * 3072, false));
}
