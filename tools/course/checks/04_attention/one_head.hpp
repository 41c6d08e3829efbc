// What the checks share whose exercises do all of attention in one kernel.
#pragma once

#include <algorithm>

#include "04_attention/attention.hpp"
#include "04_attention/versions.hpp"
#include "tools/course/harness/check.hpp"

namespace pop::course {

// Attention for one head of one sequence, in which query i sees the last `window` keys up to key i.
inline void attend_to_window(Context& context, Tensor out, Tensor q, Tensor k, Tensor v,
                             int window) {
  const auto rows = [](Tensor x, int first, int count) {
    return x.slice(0, first, count).reshaped({1, count, 1, x.size(1)});
  };
  for (int i = 0; i < q.size(0); ++i) {
    const int count = std::min(window, i + 1), first = i + 1 - count;
    cpu::attention(context, rows(out, i, 1), {},
                   {rows(q, i, 1), rows(k, first, count), rows(v, first, count)}, {false});
  }
}

// A trial of yours(context, out, q, k, v). No number of q or k is larger than `size`.
template <class Yours>
auto one_head(Yours yours, int length, int head_size, int window, float size = 1) {
  return [=](Trial& trial) {
    trial.sums_of(static_cast<int64_t>(size * size * (length + head_size)));
    const Shape shape{length, head_size};
    const Tensor out = trial.output("out", shape), v = trial.input("v", shape);
    const Tensor q = trial.input("q", shape, -size, size), k = trial.input("k", shape, -size, size);
    trial.run([&](Context& context) { attend_to_window(context, out, q, k, v, window); },
              [&](Context& context) { yours(context, out, q, k, v); });
  };
}

}  // namespace pop::course
