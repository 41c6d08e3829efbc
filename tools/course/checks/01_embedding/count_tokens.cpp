#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void count_tokens(Context&, Tensor counts, Tensor ids);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor counts, Tensor ids) {
    zero(counts);
    for (int64_t i = 0; i < ids.count(); ++i) ++counts.ints()[ids.ints()[i]];
  };
  const auto counting = [=](int64_t n, int vocabulary) {
    return [=](Trial& trial) {
      if (vocabulary == 65) {
        trial.at_most(Cost::sectors, n / 8 * 3 / 2);
      } else {
        trial.advise("Here there are more bins than a block has threads.");
      }
      const Tensor ids = trial.ids("ids", {n}, vocabulary);
      trial.run(reference, exercise::count_tokens, trial.output("counts", {vocabulary}, Type::i32),
                ids);
    };
  };
  const int n = check.odd(4200, 4800), vocabulary = check.odd(900, 1023);
  check.trial(concat(n, " ids of 65 tokens"), counting(n, 65));
  check.trial(concat("2,501 ids of ", vocabulary, " tokens"), counting(2501, vocabulary));
  check.timed("17 million ids of 65 tokens", counting(1 << 24, 65));
}
