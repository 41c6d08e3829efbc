#include "06_llama/rope.hpp"

namespace pop::cpu {
namespace {

// [region rotate]
// `direction` is 1 forward, and -1 backward.
void rotate(Tensor x, Tensor table, float direction) {
  const int64_t length = x.size(1), heads = x.size(2), half = x.size(3) / 2;
  for (int64_t token = 0; token < x.size(0) * length; ++token) {
    const float *cosines = table[token % length].floats(), *sines = cosines + half;
    for (int64_t head = 0; head < heads; ++head) {
      float* numbers = x.floats() + (token * heads + head) * 2 * half;
      for (int64_t i = 0; i < half; ++i) {
        const float a = numbers[i], b = numbers[i + half], sine = direction * sines[i];
        numbers[i] = a * cosines[i] - b * sine;
        numbers[i + half] = a * sine + b * cosines[i];
      }
    }
  }
}
// [endregion]

}  // namespace

// [region table]
void rope_table(Context&, Tensor table, const RopeFrequencies& frequencies, Offset offset) {
  const int length = table.size(0), half = table.size(1) / 2;
  for (int i = 0; i < half; ++i) {
    const double frequency = frequencies.of_pair(i, half);
    for (int t = 0; t < length; ++t) {
      const double angle = (offset.get() + t) * frequency;
      float* row = table.floats() + int64_t{t} * 2 * half;
      row[i] = std::cos(angle);
      row[i + half] = std::sin(angle);
    }
  }
}
// [endregion]

void rope(Context&, Tensor x, Tensor table) { rotate(x, table, 1); }
void rope_backward(Context&, Tensor d_x, Tensor table) { rotate(d_x, table, -1); }

}  // namespace pop::cpu
