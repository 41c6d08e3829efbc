#include "common/support/testing/testing.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <set>

#include "common/bf16.hpp"
#include "common/f16.hpp"
#include "common/support/emulation.hpp"
#include "common/support/files.hpp"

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

Precision precision_of(Type type) {
  return type == Type::f32   ? Precision::fp32
         : type == Type::f16 ? Precision::fp16
                             : Precision::bf16;
}

bool has_type(Type type) {
  if (type == Type::f32) return true;
  return Context(settings(Kernels::fast)).architecture() >= architecture_for(precision_of(type));
}

OlderGpu::OlderGpu(int architecture) { emulation::imitate(architecture); }
OlderGpu::~OlderGpu() { emulation::imitate(Settings().max_architecture); }

void for_each_context(const std::vector<Type>& types, const std::function<void(Context&)>& test) {
  const auto run = [&](Kernels kernels, Precision precision, int max_architecture) {
    Settings its = settings(kernels, precision);
    its.max_architecture = max_architecture;
    const OlderGpu older(max_architecture);
    Context context(its);
    INFO(concat(context.describe(), ", up to sm_", max_architecture));
    test(context);
  };
  const auto has = [&](Type type) { return std::count(types.begin(), types.end(), type) > 0; };
  const int newest = Context(settings(Kernels::fast)).architecture();
  const int any = Settings().max_architecture;

  if (has(Type::f32)) {
    run(Kernels::plain, Precision::fp32, any);
    run(Kernels::fast, Precision::fp32, any);
    if (newest > 75) run(Kernels::fast, Precision::fp32, 75);
  }
  for (const Type type : {Type::bf16, Type::f16}) {
    if (!has(type) || !has_type(type)) continue;
    const int oldest = architecture_for(precision_of(type));
    run(Kernels::fast, precision_of(type), any);
    if (newest > oldest) run(Kernels::fast, precision_of(type), oldest);
  }
}

Buffer poisoned(const Context& context, Shape shape, Type type) {
  Buffer buffer(context, "a test's output", shape, type);
  poison(buffer);
  return buffer;
}

std::vector<float> rounded_to(Type type, std::vector<float> values) {
  for (float& value : values) {
    if (type == Type::bf16) value = from_bf16(to_bf16(value));
    if (type == Type::f16) value = from_f16(to_f16(value));
  }
  return values;
}

std::vector<float> random_values(uint64_t seed, int64_t count, Type type, float scale) {
  return rounded_to(type, Random(seed).uniforms(count, -scale, scale));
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

void check_emulated_bench(const std::string& stage, const std::vector<std::string>& versions,
                          std::vector<std::string> flags) {
  if (!path_exists(program_path(stage + "-ladders"))) skip("the emulator was not built");
  flags.insert(flags.begin(), {"bench", "--device", "emulated", "--gpu", "none", "--json"});
  const Finished run = run_program(stage, flags);
  REQUIRE_MESSAGE(run.status == 0, run.err);
  std::set<std::string> counted;
  for (int i = 0, rows = run.number("counts"); i < rows; ++i) {
    const std::string row = concat("counts/", i, "/");
    if (run.number(row + "sectors") > 0) counted.insert(run.text(row + "version"));
  }
  for (const std::string& version : versions) CHECK_MESSAGE(counted.count(version) == 1, version);
}

}  // namespace pop::testing
