#include "02_lstm_cell/matmul.hpp"

#include <cmath>
#include <set>

#include "02_lstm_cell/versions.hpp"
#include "common/support/testing/testing.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

enum Plus { nothing, bias, matrix, itself };

struct Problem {
  int64_t m, n, k;
  Plus plus = nothing;
  bool a_transposed = false, b_transposed = false;
  int64_t margin = 0;  // each matrix is a slice of one that is wider by this much on either side
  bool out_in_f32 = false;
};

// A random matrix with NaN in its margins: whoever reads them spoils a result.
struct Operand {
  Operand(const Context& context, uint64_t seed, int64_t rows, int64_t columns, Type type,
          int64_t margin, bool transposed = false) {
    if (transposed) std::swap(rows, columns);
    const int64_t width = columns + 2 * margin;
    stored = random_values(seed, rows * width, type);
    for (int64_t i = 0; margin > 0 && i < rows * width; ++i) {
      if (i % width < margin || i % width >= margin + columns) stored[i] = NAN;
    }
    memory = upload(context, stored, {rows, width}, type);
    const auto cut = [&](Tensor whole) {
      const Tensor slice = whole.slice(1, margin, columns);
      return transposed ? slice.transposed() : slice;
    };
    on_device = cut(memory);
    on_host = cut(view(stored).reshaped({rows, width}));
  }

  std::vector<float> stored;
  Buffer memory;
  Tensor on_device, on_host;
};

int64_t count_nan(const std::vector<float>& values) {
  int64_t count = 0;
  for (const float value : values) count += std::isnan(value);
  return count;
}

// Returns whether the version took the problem.
bool check_against_reference(Context& context, const Version<Matmul>& version, const Problem& p) {
  INFO(concat(p.m, " x ", p.n, " x ", p.k, ", plus ", int{p.plus}, ", transposed ",
              int{p.a_transposed}, int{p.b_transposed}, ", margin ", p.margin));
  const Type type = context.type(), out_type = p.out_in_f32 ? Type::f32 : type;
  const Operand a(context, 1, p.m, p.k, type, p.margin, p.a_transposed);
  const Operand b(context, 2, p.k, p.n, type, p.margin, p.b_transposed);
  const Operand out(context, 3, p.m, p.n, out_type, p.margin);
  const Operand added(context, 4, p.plus == matrix ? p.m : 1, p.n, p.plus == bias ? type : out_type,
                      p.margin);
  const auto plus = [&](Tensor Operand::*side) {
    const Tensor choices[] = {{}, (added.*side)[0], added.*side, out.*side};
    return choices[p.plus];
  };
  // Without wide vectors the packed tiles yield to OpenBLAS, but they must still be right.
  if (version.code != fast::matmul_packed &&
      !version.takes(context, out.on_device, a.on_device, b.on_device, plus(&Operand::on_device))) {
    return false;
  }

  if (p.plus != itself) poison(out.memory);
  version.code(context, out.on_device, a.on_device, b.on_device, plus(&Operand::on_device));
  Context host;
  cpu::matmul(host, out.on_host, a.on_host, b.on_host, plus(&Operand::on_host));
  CHECK_CLOSE(download(out.on_device), download(out.on_host), tolerance(out_type, p.k));
  CHECK(count_nan(download(out.memory)) == 2 * p.margin * p.m);  // nothing beside it was written
  return true;
}

void check_all_versions(const std::vector<Problem>& problems) {
  std::set<std::string> tried, taken;
  for_each_version(matmul_versions(), float_types,
                   [&](Context& context, const Version<Matmul>& version) {
                     if (!context.on_gpu() || context.hopper()) tried.insert(version.name);
                     for (const Problem& problem : problems) {
                       if (check_against_reference(context, version, problem)) {
                         taken.insert(version.name);
                       }
                     }
                   });
  CHECK(!taken.empty());
  tried.erase("in bands");  // only for a matmul that is taller than a grid, which has its own test
  for (const std::string& name : tried) CHECK_MESSAGE(taken.count(name) == 1, name);
}

}  // namespace

TEST_CASE("the reference matmul matches one worked by hand") {
  Context context;
  const Buffer a = upload(context, std::vector<float>{1, 2, 3, 4, 5, 6}, {2, 3});
  const Buffer b = upload(context, std::vector<float>{1, 0, -1, 2, 2, 1}, {3, 2});
  const Buffer bias = upload(context, std::vector<float>{10, 20}, {2});
  const Buffer out = poisoned(context, {2, 2});

  matmul(context, out, a, b);
  CHECK(download(out) == std::vector<float>{5, 7, 11, 16});
  matmul(context, out, a, b, bias);
  CHECK(download(out) == std::vector<float>{15, 27, 21, 36});
  matmul(context, out, b.transposed(), a.transposed(), out);
  CHECK(download(out) == std::vector<float>{20, 38, 28, 52});
}

DEVICE_TEST("every matmul is right on odd shapes") {
  std::vector<Problem> problems = {
      {1, 1, 1}, {35, 19, 21, bias}, {3, 24, 40, itself}, {65, 68, 36, bias}};
  if (emulated()) {
    problems.insert(problems.end(), {{72, 24, 40, bias}, {9, 24, 72, matrix, false, true}});
  } else {
    problems.insert(problems.end(), {{35, 79, 19},
                                     {129, 65, 33, matrix},
                                     {1, 531, 259, bias},
                                     {2, 531, 259, nothing, false, true},
                                     {7, 1, 5, bias, true, true},
                                     {1, 9, 1, itself, true, true},
                                     {201, 264, 136, bias},
                                     {131, 72, 328, matrix, false, true}});
  }
  check_all_versions(problems);
}

DEVICE_TEST("every matmul takes transposed views and slices, and each kind of addend") {
  std::vector<Problem> problems;
  for (int layout = 0; layout < 4; ++layout) {
    for (const Plus plus : {nothing, bias, matrix, itself}) {
      if (emulated() && plus != layout) continue;
      for (const bool in_f32 : {false, true}) {
        if (in_f32 && (device() == Device::cpu || emulated())) continue;
        problems.push_back({4, 19, 17, plus, layout / 2 == 1, layout % 2 == 1, 1, in_f32});
        const int64_t m = emulated() ? 16 : 56, n = emulated() ? 24 : 80;
        problems.push_back({m, n, 24, plus, layout / 2 == 1, layout % 2 == 1, 8, in_f32});
      }
    }
  }
  problems.push_back({66, 64, 4, itself, false, false, 4});
  problems.push_back({66, 63, 3, matrix, true, true, 1});
  check_all_versions(problems);
}

KERNEL_TEST("the tensor-core matmuls go round their stages, in several tiles each way") {
  for_each_version(matmul_versions(), {Type::bf16}, [](Context& context, const auto& version) {
    const char rung = version.name[0];
    if (rung < '4' || rung > '8') return;
    const bool taken = check_against_reference(context, version, {136, 264, 328, matrix});
    CHECK(taken == (rung == '4' || context.hopper()));
  });
}

KERNEL_TEST("a persistent block is right on its later tiles") {
  Context context(settings(Kernels::fast));
  const int64_t rows = 128 * context.properties().sm_count + 300;
  for_each_version(matmul_versions(), {Type::bf16}, [&](Context& bf16, const auto& version) {
    if (std::string(version.name) == "7 persistent" || std::string(version.name) == "8 clusters") {
      CHECK(check_against_reference(bf16, version, {rows, 8, 328, itself}) == bf16.hopper());
    }
  });
}

DEVICE_TEST("a matmul can be taller than a grid") {
  if (emulated()) skip("a million rows are too many for the emulator");
  for_each_context({Type::f32}, [](Context& context) {
    const int64_t rows = 65536 * 16 + 3;
    const std::vector<float> values = random_values(1, rows);
    const Buffer a = upload(context, values, {rows, 1}), out = poisoned(context, {rows, 1});
    matmul(context, out, a, upload(context, std::vector<float>{1}, {1, 1}));
    CHECK((download(out) == values));
  });
}

DEVICE_TEST("a sum of 2^31 terms is left to a version that counts in 64 bits") {
  for_each_context(float_types, [](Context& context) {
    const auto unallocated = [&](Shape shape) {
      return Tensor(nullptr, shape, context.type(), context.device());
    };
    const int64_t k = int64_t{1} << 31;
    const std::set<std::string> able = {"reference", "packed tiles", "tiled", "naive in 16 bits"};
    const auto& version = matmul_versions().pick(context, unallocated({8, 8}), unallocated({8, k}),
                                                 unallocated({k, 8}), Tensor{});
    CHECK_MESSAGE(able.count(version.name) == 1, std::string(version.name));
  });
}

GPU_TEST("a matmul that is large enough to be tuned gives the same bits in every context") {
  for_each_context(float_types, [](Context& first) {
    if (!first.fast()) return;
    const Operand in(first, 1, 4096, 384, first.type(), 0, false);
    const auto weight_gradient = [&](Context& context) {
      const Buffer out(context, "a gradient", {384, 384});
      zero(out);
      matmul(context, out, in.on_device.transposed(), in.on_device, out);
      return download(out);
    };
    Context second(first.settings());
    const std::vector<float> result = weight_gradient(first);
    CHECK((result == weight_gradient(first)));
    CHECK((result == weight_gradient(second)));
  });
}

TEST_CASE("a matmul refuses tensors that do not fit together") {
  Context context;
  const Buffer square = poisoned(context, {3, 3}), other = poisoned(context, {3, 3});
  const Buffer wide = poisoned(context, {3, 4});
  CHECK_THROWS_WITH(matmul(context, square, wide, other),
                    "cannot multiply [3, 4] by [3, 3] into [3, 3]");
  CHECK_THROWS_WITH(matmul(context, square, other, other, wide[0]),
                    "cannot add [4] to a matmul of shape [3, 3]");
  CHECK_THROWS_WITH(matmul(context, square, square, other), "a matmul cannot overwrite its factor");
  CHECK_THROWS_WITH(matmul(context, square, other, other, square[0]),
                    doctest::Contains("no other view of that memory"));
  CHECK_THROWS(matmul(context, square.transposed(), other, other));
  CHECK_THROWS(matmul(context, square, other, poisoned(context, {3, 3}, Type::bf16)));
}
