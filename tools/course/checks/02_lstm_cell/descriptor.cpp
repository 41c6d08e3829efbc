#include "tools/course/checks/small_matmuls.hpp"
#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void described_matmuls(Context&, Tensor out, Tensor a, Tensor b);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor out, Tensor a, Tensor b) {
    for (int64_t p = 0; p < out.size(0); ++p) multiply_views(out[p], a[p], b[p].transposed());
  };
  const int count = check.odd(3, 5);
  check.trial(concat(count, " matmuls"), [=](Trial& trial) {
    trial.advise(
        "All three fields count in 16 bytes, and an offset that is too large leads out of the "
        "tile.\n"
        "If just the first eight rows are right, look at the offset at bit 32. If none is, look "
        "at\n"
        "the one at bit 16, and at whether the start moves with k.");
    trial.sums_of(32);
    trial.at_least(Cost::wgmma_multiply_adds, int64_t{count} * 64 * 8 * 32);
    const Tensor a = trial.input("a", {count, 64, 32}, Type::bf16);
    const Tensor b = trial.input("b", {count, 8, 32}, Type::bf16);
    trial.run(reference, exercise::described_matmuls, trial.output("out", {count, 64, 8}), a, b);
  });
}
