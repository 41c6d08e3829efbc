#include "tools/course/checks/small_matmuls.hpp"
#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void small_matmuls(Context&, Tensor out, Tensor a, Tensor b);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context& context, Tensor out, Tensor a, Tensor b) {
    const Buffer short_a = upload(context, download(a), a.shape, Type::bf16);
    const Buffer short_b = upload(context, download(b), b.shape, Type::bf16);
    for (int64_t p = 0; p < out.size(0); ++p) multiply_views(out[p], short_a[p], short_b[p]);
  };
  const auto multiplying = [=](Trial& trial, Tensor a) {
    const int64_t count = a.size(0);
    trial.sums_of(16);
    trial.at_least(Cost::tensor_multiply_adds, count * 16 * 8 * 16);
    trial.at_most(Cost::loads, count * (256 + 128));
    const Tensor b = trial.input("b", {count, 16, 8});
    trial.run(reference, exercise::small_matmuls, trial.output("out", {count, 16, 8}), a, b);
  };
  check.trial("one matmul, in which a is the identity", [=](Trial& trial) {
    trial.advise("Here out is just b, rounded. A register of b has two numbers of one column.");
    multiplying(trial, trial.input("a", {1, 16, 16}, identity_matrix(16)));
  });
  const int count = check.odd(5, 7);
  check.trial(concat(count, " matmuls"), [=](Trial& trial) {
    trial.advise("b and the sums seem right. The second register of a is 8 rows below the first.");
    multiplying(trial, trial.input("a", {count, 16, 16}));
  });
}
