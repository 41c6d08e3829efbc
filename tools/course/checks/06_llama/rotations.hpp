// The trials of RoPE, forward and backward.
#pragma once

#include <cmath>

#include "06_llama/rope.hpp"
#include "tools/course/harness/check.hpp"

namespace pop::course {

inline Tensor table_of_angles(Trial& trial, int64_t length, int64_t head_size) {
  const int half = static_cast<int>(head_size / 2);
  std::vector<float> table(length * head_size);
  for (int64_t t = 0; t < length; ++t) {
    for (int i = 0; i < half; ++i) {
      const double angle = static_cast<double>(t) * RopeFrequencies{100}.of_pair(i, half);
      table[t * head_size + i] = static_cast<float>(std::cos(angle));
      table[t * head_size + i + half] = static_cast<float>(std::sin(angle));
    }
  }
  return trial.input("table", {length, head_size}, table);
}

inline void specify_rotations(Check& check, Rope* reference, Rope* yours, const char* name) {
  const auto rotating = [=](Shape shape, const char* advice) {
    return [=](Trial& trial) {
      trial.sums_of(4);
      trial.advise(advice);
      const Tensor x = trial.updated(name, shape);
      trial.run(*reference, *yours, x, table_of_angles(trial, x.size(1), x.size(3)));
    };
  };
  const int length = check.odd(11, 15);
  check.trial("8 tokens and one head of 2",
              rotating({1, 8, 1, 2}, "Mind the signs, and read both numbers before you write."));
  check.trial("8 tokens and one head of 6",
              rotating({1, 8, 1, 6}, "The partner of number i is i + half, and not i + 1."));
  check.trial(
      concat("2 sequences of ", length, " tokens and 3 heads of 10"),
      rotating({2, length, 3, 10},
               "All heads of a token share a row of the table. Each sequence starts at 0."));
  check.timed("16 sequences of 1,024 tokens and 9 heads of 64", rotating({16, 1024, 9, 64}, ""));
}

}  // namespace pop::course
