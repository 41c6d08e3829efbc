#include "common/support/testing/testing.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>

#include "common/bf16.hpp"

namespace pop::testing {

bool emulated() { return Context(settings(Kernels::plain)).emulated(); }

void need_gpu_gib(int64_t gib) {
  // The programs' folder serves as the lock, which is held until this process ends.
  static const int folder = open(program_path(".").c_str(), O_RDONLY | O_CLOEXEC);
  flock(folder, LOCK_EX);
  if (Context(settings(Kernels::plain)).free_bytes() >= gib << 30) return;
  skip(concat("needs ", gib, " GiB of free GPU memory"));
}

Settings settings(Kernels kernels, Precision precision) { return {device(), kernels, precision}; }

void for_each_context(const std::vector<Type>& types, const std::function<void(Context&)>& test) {
  const auto run = [&](Kernels kernels, Precision precision, int max_architecture) {
    Settings its = settings(kernels, precision);
    its.max_architecture = max_architecture;
    Context context(its);
    INFO(concat(context.describe(), ", up to sm_", max_architecture));
    test(context);
  };
  const auto has = [&](Type type) { return std::count(types.begin(), types.end(), type) > 0; };
  const int newest = emulated() ? 0 : Context(settings(Kernels::fast)).architecture();
  const int any = Settings().max_architecture;

  if (has(Type::f32)) {
    run(Kernels::plain, Precision::fp32, any);
    run(Kernels::fast, Precision::fp32, any);
    if (newest > 75) run(Kernels::fast, Precision::fp32, 75);
  }
  if (has(Type::bf16) && newest >= 80) {
    run(Kernels::fast, Precision::bf16, any);
    if (newest > 80) run(Kernels::fast, Precision::bf16, 80);
  }
}

Buffer poisoned(const Context& context, Shape shape, Type type) {
  Buffer buffer(context, "a test's output", shape, type);
  poison(buffer);
  return buffer;
}

std::vector<float> random_values(uint64_t seed, int64_t count, Type type, float scale) {
  std::vector<float> values = Random(seed).uniforms(count, -scale, scale);
  if (type == Type::bf16) {
    for (float& value : values) value = from_bf16(to_bf16(value));
  }
  return values;
}

void check_close(const std::vector<float>& actual, const std::vector<float>& expected, double limit,
                 const char* text, const char* file, int line) {
  const auto [error, i] = compare(actual, expected);
  if (error <= limit) {
    CHECK(error <= limit);  // counts as an assertion
  } else if (actual.size() != expected.size()) {
    ADD_FAIL_CHECK_AT(file, line,
                      concat(text, " has ", actual.size(), " elements, not ", expected.size()));
  } else {
    ADD_FAIL_CHECK_AT(file, line,
                      concat(text, ": element ", i, " of ", actual.size(), " is ", actual[i],
                             ", not ", expected[i], " (error ", error, ", allowed ", limit, ")"));
  }
}

std::vector<float> finite_differences(std::vector<float>& values,
                                      const std::function<double()>& loss, float step) {
  std::vector<float> gradient;
  for (float& value : values) {
    const float kept = value, high = kept + step, low = kept - step;
    value = high;
    const double above = loss();
    value = low;
    gradient.push_back(static_cast<float>((above - loss()) / (double{high} - low)));
    value = kept;
  }
  return gradient;
}

}  // namespace pop::testing
