// What the stages' tests share. One test source runs on the CPU, on a GPU and in the emulator.
#pragma once

#include <doctest/doctest.h>

#include <functional>
#include <string>
#include <vector>

#include "common/buffer.hpp"
#include "common/compare.hpp"
#include "common/random.hpp"
#include "common/versions.hpp"

// TEST_CASE runs once, on the host. DEVICE_TEST runs three times: on the CPU, on the GPU, and
// under the emulator's checker, where a finding fails it. KERNEL_TEST leaves the CPU out, and
// GPU_TEST needs a real GPU.
#define DEVICE_TEST(name) TEST_CASE(name* doctest::test_suite("device"))
#define KERNEL_TEST(name) TEST_CASE(name* doctest::test_suite("kernel"))
#define GPU_TEST(name) TEST_CASE(name* doctest::test_suite("gpu"))

// Compares floats within a tolerance, and on failure shows the worst element. NaN never passes.
#define CHECK_CLOSE(actual, expected, limit) \
  ::pop::testing::check_close((actual), (expected), (limit), #actual, __FILE__, __LINE__)

namespace pop::testing {

Device device();  // that this run of a DEVICE_TEST is about
bool emulated();  // then keep sizes small: it checks every access
[[noreturn]] void skip(const std::string& reason);

// Waits until no other test that asked is running, and skips unless the GPU then has the room.
void need_gpu_gib(int64_t gib);

Settings settings(Kernels kernels, Precision precision = Precision::fp32);  // on device()

inline const std::vector<Type> float_types = {Type::f32, Type::bf16, Type::f16};
Precision precision_of(Type type);
bool has_type(Type type);  // whether the fast path on device() does

// While it lives, the emulator has the limits of this architecture. A real GPU keeps its own.
struct OlderGpu {
  explicit OlderGpu(int architecture);
  OlderGpu(const OlderGpu&) = delete;
  ~OlderGpu();
};

// Calls the test with each way to run on device(): plain, fast, and on a GPU also fast with the
// fallbacks for sm_75 forced. Each 16-bit type runs as the oldest GPU that has it, and as itself.
void for_each_context(const std::vector<Type>& types, const std::function<void(Context&)>& test);

// Calls test(context, version) for each row of the table on device(), in each of the types that
// its path has. The test returns early if !version.takes(...); see it taken at least once.
template <class Code, class Test>
void for_each_version(const Versions<Code>& versions, const std::vector<Type>& types,
                      const Test& test) {
  for (const Version<Code>& version : versions.rows) {
    if (!version.code || device_of(version.path) != device()) continue;
    for (const Type type : types) {
      if (is_16_bit(type) && (version.path != Path::gpu_fast || !has_type(type))) continue;
      Context context(settings(kernels_of(version.path), precision_of(type)));
      INFO(concat(versions.operation, ", version ", version.name, ", ", context.describe()));
      test(context, version);
    }
  }
}

Buffer poisoned(const Context& context, Shape shape, Type type = Type::f32);

std::vector<float> rounded_to(Type type, std::vector<float> values);

// Uniform in [-scale, scale], rounded to `type`, so that the reference sees the same numbers.
std::vector<float> random_values(uint64_t seed, int64_t count, Type type = Type::f32,
                                 float scale = 1);

void check_close(const std::vector<float>& actual, const std::vector<float>& expected, double limit,
                 const char* text, const char* file, int line);

// The gradient of `loss` with respect to `values`, by central differences.
std::vector<float> finite_differences(std::vector<float>& values,
                                      const std::function<double()>& loss, float step = 1e-2f);

// Named arrays that a stage's reference.py computed with PyTorch: Golden("02_lstm_cell", "lstm")
// reads 02_lstm_cell/tests/golden/lstm.json.
class Golden {
 public:
  Golden(const std::string& stage, const std::string& name);
  const std::vector<float>& floats(const std::string& name) const;
  std::vector<int> ints(const std::string& name) const;
  Shape shape(const std::string& name) const;
  Buffer upload(const Context& context, const std::string& name, Type type = Type::f32) const;

 private:
  struct Array {
    std::string name;
    Shape shape;
    std::vector<float> values;
  };
  const Array& find(const std::string& name) const;
  std::vector<Array> arrays_;
};

std::string source_path(const std::string& relative);  // within the checkout

// A new folder that is deleted with all it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();
  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }
  std::string write(const std::string& name, const std::string& bytes) const;  // returns its path

 private:
  std::string path_;
};

std::string file_bytes(const std::string& path);

struct Finished {
  int status = 0;
  std::string out, err;
  // From the JSON object in `out`, by a path such as "checks/0/passed".
  double number(const std::string& path) const;  // true is 1; an array gives its length
  std::string text(const std::string& path) const;
};

std::string program_path(const std::string& name);
std::string device_flag();  // "cpu", "gpu" or "emulated", for --device

// Starts a stage's program in `folder`, with nothing on its standard input.
Finished run_program(const std::string& name, const std::vector<std::string>& arguments,
                     const std::string& folder = ".");

// Runs a stage's `bench` in the emulator. It must pass, and count the accesses of these versions.
void check_emulated_bench(const std::string& stage, const std::vector<std::string>& versions,
                          std::vector<std::string> flags = {});

}  // namespace pop::testing
