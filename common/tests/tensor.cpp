#include <cmath>
#include <limits>

#include "common/bf16.hpp"
#include "common/f16.hpp"
#include "common/support/testing/testing.hpp"

using namespace pop;
using namespace pop::testing;

using Floats = std::vector<float>;

DEVICE_TEST("views pick the right elements of a buffer") {
  const Context context(settings(Kernels::plain));
  const Buffer matrix = upload(context, Floats{1, 2, 3, 4, 5, 6}, {2, 3});
  CHECK(download(matrix[1]) == Floats{4, 5, 6});
  CHECK(download(matrix.transposed()) == Floats{1, 4, 2, 5, 3, 6});
  CHECK(download(matrix.slice(1, 1, 2)) == Floats{2, 3, 5, 6});
  CHECK_FALSE(matrix.transposed().dense());
  CHECK_THROWS(matrix.slice(1, 2, 2));
  CHECK_THROWS(matrix.reshaped({4}));
  CHECK_THROWS(matrix.ints());
}

DEVICE_TEST("running out of memory names what it was for") {
  const Context context(settings(Kernels::plain));
  CHECK_THROWS_WITH(Buffer(context, "the moon", {int64_t{1} << 50}), doctest::Contains("the moon"));
  CHECK_THROWS_AS(Buffer(context, "more", {int64_t{1} << 40, int64_t{1} << 40}), InputError);
}

TEST_CASE("scratch space is lent again, and never twice at once") {
  Context context;
  const void* first = Scratch(context, {100}).data;
  const Scratch outer(context, {50}), inner(context, {50});
  CHECK(outer.data == first);
  CHECK(inner.data != first);
}

TEST_CASE("an arena without a context adds up what one with a context allocates") {
  const Context context;
  Arena plan, real(context);
  CHECK(plan.allocate("a", {3, 5}).data == nullptr);
  CHECK(real.allocate("a", {3, 5}).data != nullptr);
  CHECK(plan.bytes() == real.bytes());
}

TEST_CASE("bf16 rounds to the nearest, and a tie to even") {
  CHECK(from_bf16(to_bf16(1 + 0x1p-8f)) == 1);
  CHECK(from_bf16(to_bf16(1 + 3 * 0x1p-8f)) == 1 + 0x1p-6f);
  CHECK(std::isnan(from_bf16(to_bf16(NAN))));
}

TEST_CASE("f16 holds each of its numbers, and rounds to the nearest, and a tie to even") {
  CHECK(from_f16(0x0001) == 0x1p-24f);
  CHECK(from_f16(0x3c00) == 1);
  CHECK(from_f16(0xfbff) == -65504);
  CHECK(from_f16(to_f16(65519)) == 65504);
  CHECK(from_f16(to_f16(-65520)) == -INFINITY);
  CHECK(std::isnan(from_f16(to_f16(NAN))));
  int wrong = 0;
  for (int bits = 0; bits < 0x7bff; ++bits) {
    const float low = from_f16(bits), tie = (low + from_f16(bits + 1)) / 2;
    wrong +=
        to_f16(low) != bits || to_f16(-low) != (bits | 0x8000) || to_f16(tie) != bits + bits % 2;
    wrong +=
        to_f16(std::nextafter(tie, 0.0f)) != bits || to_f16(std::nextafter(tie, 1e5f)) != bits + 1;
  }
  CHECK(wrong == 0);
}

TEST_CASE("a comparison fails on NaN, on another size, and on one wrong element") {
  const double infinity = std::numeric_limits<double>::infinity();
  CHECK(compare({1, NAN}, {1, 2}).error == infinity);
  CHECK(compare({1, NAN}, {1, NAN}).error == infinity);
  CHECK(compare({1}, {1, 2}).error == infinity);
  CHECK(compare({0, 1e-9f}, {0, 0}).error == infinity);
  const Difference wrong = compare({1, 2.001f, 3}, {1, 2, 3});
  CHECK(wrong.index == 1);
  CHECK(wrong.error > tolerance(Type::f32, 1000));
}

TEST_CASE("random streams repeat, differ from each other, and have the right moments") {
  const Random random(7);
  CHECK(random.stream("a").uniforms(5) == Random(7).stream("a").uniforms(5));
  CHECK(random.stream("a").uniforms(5) != random.stream("b").uniforms(5));
  constexpr int count = 200'000;
  double sum = 0, squares = 0;
  for (const float x : random.normals(count)) sum += x, squares += x * x;
  CHECK(std::abs(sum / count) < 0.01);
  CHECK(std::abs(squares / count - 1) < 0.015);
}
