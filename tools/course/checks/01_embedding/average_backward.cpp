#include <algorithm>

#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void average_backward(Context&, Tensor d_table, Tensor d_out, Tensor ids);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor d_table, Tensor d_out, Tensor ids) {
    for (int64_t sentence = 0; sentence < ids.size(0); ++sentence) {
      const int* first = ids[sentence].ints();
      const int64_t words = std::find(first, first + ids.size(1), -1) - first;
      for (int64_t at = 0; at < words * d_out.size(1); ++at) {
        const int64_t word = at / d_out.size(1), i = at % d_out.size(1);
        d_table[first[word]].floats()[i] += d_out[sentence].floats()[i] / words;
      }
    }
  };
  const int length = check.odd(5, 9), width = check.odd(33, 45);
  const auto sending_back = [=](int sentences, int shortest) {
    return [=](Trial& trial) {
      std::vector<int> ids = trial.random().integers(sentences * length, 20);
      for (int i = 0; i < sentences * length; ++i) {
        if (i % length >= shortest + i / length) ids[i] = -1;
      }
      trial.sums_of(sentences * length);
      const Tensor d_table = trial.updated("d_table", {20, width});
      const Tensor d_out = trial.input("d_out", {sentences, width});
      trial.run(reference, exercise::average_backward, d_table, d_out,
                trial.ids("ids", {sentences, length}, ids));
    };
  };
  const int sentences = check.odd(9, 15);
  check.trial("one sentence", sending_back(1, length));
  check.trial("sentences of one length", sending_back(sentences, length));
  check.trial("sentences of different lengths, the first empty", sending_back(sentences, 0));
}
