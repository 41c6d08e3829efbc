#include "tools/emulator/libraries/fourier.hpp"

#include "tools/emulator/libraries/multiply.hpp"

namespace pop_emulator::libraries {
namespace {

int64_t smallest_factor(int64_t n) {
  for (int64_t p = 2; p * p <= n; ++p) {
    if (n % p == 0) return p;
  }
  return n;
}

// Cooley and Tukey's method: transform every p-th element, p times over, and combine the results.
// `roots` are those of the whole line, and `scratch` has room for any of its factors.
void transform_line(Number* out, const Number* in, int64_t step, int64_t n,
                    const std::vector<Number>& roots, Number* scratch) {
  if (n == 1) {
    *out = *in;
    return;
  }
  const int64_t p = smallest_factor(n), part = n / p;
  const auto whole = static_cast<int64_t>(roots.size());
  for (int64_t r = 0; r < p; ++r) {
    transform_line(out + r * part, in + r * step, step * p, part, roots, scratch);
  }
  for (int64_t i = 0; i < part; ++i) {
    for (int64_t r = 0; r < p; ++r) scratch[r] = out[r * part + i];
    for (int64_t k = i; k < n; k += part) {
      const int64_t turn = k * (whole / n);
      Number sum = scratch[0];
      for (int64_t r = 1, angle = turn; r < p; ++r, angle += turn) {
        if (angle >= whole) angle -= whole;
        sum = sum + scratch[r] * roots[angle];
      }
      out[k] = sum;
    }
  }
}

}  // namespace

void fourier_transform(std::vector<Number>& data, const std::vector<int64_t>& sizes, int sign) {
  const auto total = static_cast<int64_t>(data.size());
  int64_t step = total;
  for (const int64_t n : sizes) {
    step /= n;
    std::vector<Number> roots(n);
    for (int64_t i = 0; i < n; ++i) {
      const double angle = sign * 2 * M_PI * static_cast<double>(i) / static_cast<double>(n);
      roots[i] = {cos(angle), sin(angle)};
    }
    in_parallel(total / n, 50 * n, [&](int64_t line) {
      Number* const first = &data[line / step * step * n + line % step];
      std::vector<Number> result(n), scratch(n);
      transform_line(result.data(), first, step, n, roots, scratch.data());
      for (int64_t i = 0; i < n; ++i) first[i * step] = result[i];
    });
  }
}

}  // namespace pop_emulator::libraries
