#include "06_llama/versions.hpp"
#include "tools/course/harness/check.hpp"

void pop::course::specify(Check& check) {
  const auto filling = [](int64_t length, int64_t size, RopeFrequencies frequencies, int cached) {
    return [=](Trial& trial) {
      trial.sums_of(16 * length);  // near the start, an angle in a float will do
      if (cached > 1000) {
        trial.advise("A float has seven digits, and this angle needs five before its point.");
      }
      const Tensor table = trial.output("table", {length, size});
      const Tensor later = trial.ids("tokens in the cache", {1}, std::vector{cached});
      trial.run(cpu::rope_table, gpu::rope_table, table, frequencies, Offset{0, later.ints()});
    };
  };
  const int length = check.odd(31, 41), far = check.odd(90'001, 99'999);
  check.trial("8 tokens and heads of 4", filling(8, 4, {}, 0));
  check.trial(concat(length, " tokens and heads of 18"), filling(length, 18, {100'000}, 0));
  check.trial("one token after 5 in the cache", filling(1, 10, {}, 5));
  check.trial(concat("3 tokens after ", with_commas(far), ", and Llama 3's frequencies"),
              filling(3, 64, {500'000, 8}, far));
}
