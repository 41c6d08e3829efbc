#include <algorithm>

#include "tools/course/harness/check.hpp"

namespace pop::exercise {
int tokens_to_keep(const std::vector<int>& cached, const std::vector<int>& prompt);
}

void pop::course::specify(Check& check) {
  using Ids = std::vector<int>;
  const auto keeping = [](const Ids& cached, const Ids& prompt) {
    return [=](Trial& trial) {
      Ids keep(1);
      const auto reference = [&](Context&) {
        const auto differ =
            std::mismatch(cached.begin(), cached.end(), prompt.begin(), prompt.end() - 1);
        keep[0] = static_cast<int>(differ.first - cached.begin());
      };
      trial.run(reference, [&](Context&) { keep[0] = exercise::tokens_to_keep(cached, prompt); });
      trial.result("keep", keep);
    };
  };
  check.trial("an empty cache and the prompt 1 2", keeping({}, {1, 2}));
  check.trial("the cache 1 2 3 and the prompt 1 2 3 4", keeping({1, 2, 3}, {1, 2, 3, 4}));
  check.trial("the cache 1 2 3 4 and the prompt 1 9 3 4 5", keeping({1, 2, 3, 4}, {1, 9, 3, 4, 5}));
  check.trial("the cache 1 2 3 4 and the prompt 1 2 3", keeping({1, 2, 3, 4}, {1, 2, 3}));
  check.trial("the cache 1 2 3 and the same prompt", keeping({1, 2, 3}, {1, 2, 3}));

  const Ids cached = Random(check.odd(1, 99'999)).integers(check.odd(41, 99), 50);
  Ids edited = cached;
  edited[check.odd(1, 39)] += 1;
  check.trial(concat(cached.size(), " tokens, of which one was edited"), keeping(cached, edited));
}
