#include <algorithm>
#include <cmath>

#include "00_popcorn/round_trip.hpp"
#include "00_popcorn/scale.hpp"
#include "00_popcorn/tally.hpp"
#include "common/support/testing/testing.hpp"

using namespace pop;
using namespace pop::testing;

DEVICE_TEST("every scale changes its stretch of memory, and nothing on either side") {
  for_each_version(scale_versions(), {Type::f32}, [](Context& context, const auto& version) {
    for (const int64_t n : {0, 1, 2, 5, 255, 257, 4099, emulated() ? 9001 : 3'000'017}) {
      for (const int first : {0, 1, 2, 3}) {
        std::vector<float> expected = random_values(n, n + 8);
        const Buffer pan = upload(context, expected, {n + 8});
        version.code(context, pan.slice(0, first, n), 42, first % 2 ? 96 : 768);
        for (int64_t i = first; i < first + n; ++i) expected[i] *= 42;
        CHECK_CLOSE(download(pan), expected, 0);
      }
    }
  });
}

DEVICE_TEST("the block size never changes the result, and one that no GPU takes is refused") {
  Context context(settings(Kernels::plain));
  const std::vector<float> values = random_values(1, 2051);
  std::vector<float> expected = values;
  for (float& value : expected) value *= 42;
  for (const int block_size : {1, 31, 33, 96, 100, 768, 1024}) {
    const Buffer corn = upload(context, values, {2051});
    scale(context, corn, 42, block_size);
    CHECK_CLOSE(download(corn), expected, 0);
  }
  for (const int block_size : {-32, 0, 1025}) {
    CHECK_THROWS_WITH(scale(context, upload(context, values, {2051}), 42, block_size),
                      doctest::Contains("1 to 1,024 threads"));
  }
}

DEVICE_TEST("a NaN stays a NaN when scaled, even by 0, and does not count as popped") {
  std::vector<float> values(99, 1);
  values[50] = NAN;
  for_each_version(scale_versions(), {Type::f32}, [&](Context& context, const auto& version) {
    const Buffer corn = upload(context, values, {99});
    version.code(context, corn, 0, 256);
    CHECK(std::isnan(download(corn)[50]));
  });
  for_each_version(tally_versions(), {Type::f32}, [&](Context& context, const auto& version) {
    const Buffer total = poisoned(context, {1}, Type::i32);
    version.code(context, total, upload(context, values, {99}), 0);
    CHECK(download_ints(total)[0] == 98);
  });
}

GPU_TEST("every scale reaches elements past the 32-bit limit") {
  need_gpu_gib(20);
  constexpr int64_t n = (int64_t{1} << 32) + 1001;
  for_each_version(scale_versions(), {Type::f32}, [](Context& context, const auto& version) {
    const Buffer corn(context, "corn", {n});
    const Tensor end = corn.slice(0, n - 2000, 2000);
    std::vector<float> expected = random_values(1, 2000);
    zero(corn);
    copy(end, view(expected));
    version.code(context, corn, 42, 256);
    for (float& value : expected) value *= 42;
    CHECK_CLOSE(download(end), expected, 0);
  });
}

DEVICE_TEST("every tally counts the corn at or above the threshold") {
  for_each_version(tally_versions(), {Type::f32}, [](Context& context, const auto& version) {
    for (const int64_t n : {0, 1, 256, 777, emulated() ? 3001 : 100'003}) {
      const std::vector<float> corn = random_values(n, n);
      const float threshold = n > 0 ? corn[0] : 0;
      const Buffer total = poisoned(context, {1}, Type::i32);
      version.code(context, total, upload(context, corn, {n}), threshold);
      CHECK(download_ints(total)[0] ==
            std::count_if(corn.begin(), corn.end(), [&](float x) { return x >= threshold; }));
    }
  });
}

TEST_CASE("a tally that an int could not hold is refused") {
  Context context;
  const Tensor corn(nullptr, {int64_t{1} << 31}, Type::f32, Device::cpu);
  CHECK_THROWS_WITH(tally(context, poisoned(context, {1}, Type::i32), corn, 0),
                    doctest::Contains("cannot count 2147483648"));
}

DEVICE_TEST("scale and tally agree with PyTorch") {
  const Golden golden("00_popcorn", "popcorn");
  for_each_context({Type::f32}, [&](Context& context) {
    const Buffer corn = golden.upload(context, "corn"), total = poisoned(context, {1}, Type::i32);
    scale(context, corn, 42);
    tally(context, total, corn, 42);
    CHECK_CLOSE(download(corn), golden.floats("popcorn"), tolerance(Type::f32));
    CHECK(download_ints(total) == golden.ints("total"));
  });
}

DEVICE_TEST("a round trip needs a GPU, and brings the scaled corn back") {
  if (device() == Device::cpu) {
    Context context;
    CHECK_THROWS(round_trip_versions().pick(context, view(std::vector<float>(4)), 42.0f));
  }
  for_each_version(round_trip_versions(), {Type::f32}, [](Context& context, const auto& version) {
    for (const int64_t n : {0, 1, 255, 20'011}) {
      std::vector<float> ordinary = random_values(n, n), expected = ordinary;
      for (float& value : expected) value *= 42;
      const std::shared_ptr<float> memory = allocate_pinned(n);
      const Tensor pinned(memory.get(), {n}, Type::f32, Device::cpu);
      copy(pinned, view(ordinary));
      version.code(context, pinned, 42);
      version.code(context, view(ordinary), 42);
      CHECK_CLOSE(download(pinned), expected, 0);
      CHECK_CLOSE(ordinary, expected, 0);
    }
  });
}
