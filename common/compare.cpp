#include "common/compare.hpp"

#include <cmath>
#include <limits>

namespace pop {

Difference compare(const std::vector<float>& actual, const std::vector<float>& expected) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (actual.size() != expected.size()) return {infinity, 0};

  double squares = 0;
  for (const double value : expected) squares += std::isfinite(value) ? value * value : 0;
  const double typical = std::sqrt(squares / static_cast<double>(expected.size()));

  Difference worst;
  for (size_t i = 0; i < actual.size(); ++i) {
    if (actual[i] == expected[i]) continue;
    const double error =
        std::abs(double{actual[i]} - expected[i]) / (std::abs(expected[i]) + typical);
    // Every comparison with NaN is false, so `error > worst` alone would let it pass.
    if (std::isnan(error)) return {infinity, static_cast<int64_t>(i)};
    if (error > worst.error) worst = {error, static_cast<int64_t>(i)};
  }
  return worst;
}

// Rounding errors have random signs, so n of them add up to about the square root of n. Sums are
// always kept in fp32: 16 bits add only the few roundings of inputs, steps between and outputs.
double tolerance(Type type, int64_t terms) {
  const double sums = 0x1p-23 * (16 + 8 * std::sqrt(static_cast<double>(terms)));
  const double rounding = type == Type::bf16 ? 0x1p-8 : type == Type::f16 ? 0x1p-11 : 0;
  return 8 * rounding + sums;
}

}  // namespace pop
