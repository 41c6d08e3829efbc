// The masks must look like independent coin flips. Every bound is five standard deviations.
#include "04_attention/dropout.hpp"

#include <cmath>

#include "04_attention/attention.hpp"
#include "common/support/testing/testing.hpp"

using namespace pop;

namespace {

constexpr int side = 256, count = side * side;

// Which of a head's probabilities are dropped, query by query.
std::vector<char> dropped(const Dropout& dropout, int sequence = 0, int head = 0) {
  const DropoutMask mask = dropout.mask(sequence, head);
  std::vector<char> result(count);
  for (int i = 0; i < count; ++i) result[i] = mask.factor(dropout_element(i / side, i % side)) == 0;
  return result;
}

// The correlation of a[i] with b[i + shift], in standard deviations of what chance gives.
double correlation(const std::vector<char>& a, const std::vector<char>& b, double rate, int shift) {
  double sum = 0;
  const char *x = a.data(), *y = b.data() + shift;
  for (int i = 0; i < count - shift; ++i) sum += (x[i] - rate) * (y[i] - rate);
  return std::abs(sum) / (rate * (1 - rate) * std::sqrt(count - shift));
}

}  // namespace

TEST_CASE("dropout drops its share and keeps the average") {
  for (const float rate : {0.01f, 0.1f, 0.5f, 0.9f}) {
    const DropoutMask mask = Dropout{rate, 1}.mask(0);
    double zeros[2] = {}, sum = 0;
    for (int i = 0; i < 2 * count; ++i) {
      zeros[i % 2] += mask.factor(i) == 0;
      sum += mask.factor(i);
    }
    const double deviation = std::sqrt(rate * (1 - rate) / count);
    CHECK(std::abs(zeros[0] / count - rate) < 5 * deviation);
    CHECK(std::abs(zeros[1] / count - rate) < 5 * deviation);
    CHECK(std::abs(sum / (2 * count) - 1) < 5 * deviation / (1 - rate));
  }
  CHECK(dropped({}) == std::vector<char>(count, 0));
  CHECK(std::isfinite(Dropout{0.9999999f}.mask(0).scale));
}

TEST_CASE("an element's fate says nothing about its neighbours'") {
  for (uint64_t seed = 1; seed <= 8; ++seed) {
    const float rate = seed % 2 ? 0.1f : 0.5f;
    const std::vector<char> mask = dropped({rate, seed});
    for (const int shift : {1, 2, 3, 4, 8, 16, 64, side - 1, side, side + 1, 2 * side, 8 * side}) {
      INFO("seed ", seed, ", shift ", shift);
      CHECK(correlation(mask, mask, rate, shift) < 5);
    }
  }
}

TEST_CASE("the numbers dropped from rows and from columns spread as chance would") {
  for (uint64_t seed = 1; seed <= 8; ++seed) {
    const std::vector<char> mask = dropped({0.25f, seed});
    std::vector<double> excess(2 * side, -0.25 * side);
    for (int i = 0; i < count; ++i) {
      excess[i / side] += mask[i];
      excess[side + i % side] += mask[i];
    }
    double chi_squared = 0;
    for (const double x : excess) chi_squared += x * x / (side * 0.25 * 0.75);
    CHECK(std::abs(chi_squared - 2 * side) < 5 * std::sqrt(4.0 * side));
  }
}

TEST_CASE("seed, step, site, sequence and head each give an unrelated mask") {
  const int steps[] = {5, 6};
  const Dropout dropout{0.5f, 1, &steps[0], 2, 3};
  const std::vector<char> mask = dropped(dropout);
  for (const auto& other :
       {dropped({0.5f, 2, &steps[0], 2, 3}), dropped({0.5f, 1, &steps[1], 2, 3}),
        dropped({0.5f, 1, &steps[0], 3, 3}), dropped({0.5f, 1, &steps[0], 3, 2}),
        dropped(dropout, 1), dropped(dropout, 0, 1)}) {
    CHECK(correlation(mask, other, 0.5, 0) < 5);
  }
  CHECK(dropped({0.5f, 1, &steps[0], 2, 0}, 3) == mask);  // the same sequence of the global batch
}

TEST_CASE("attention refuses dropout on a sequence so long that its masks would repeat") {
  Context context;
  const Buffer one = upload(context, std::vector<float>{1}, {1, 1, 1, 1});
  const Buffer many = upload(context, std::vector<float>(65'537, 1), {1, 65'537, 1, 1});
  const auto attend = [&](Tensor queries, Tensor keys, float rate) {
    const Buffer out(context, "out", queries.shape);
    attention(context, out, {}, {queries, keys, keys}, {false, {}, {rate}});
  };
  CHECK_NOTHROW(attend(one, many, 0));
  CHECK_NOTHROW(attend(one, many.slice(1, 0, 65'536), 0.1f));
  CHECK_THROWS_WITH_AS(attend(one, many, 0.1f), doctest::Contains("up to 65,536"), InputError);
  CHECK_THROWS_AS(attend(many, one, 0.1f), InputError);
}
