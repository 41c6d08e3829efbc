// The parts of stage 02's lesson that are about matrix multiplication.
#include <algorithm>

#include "02_lstm_cell/lesson/parts.hpp"
#include "02_lstm_cell/matmul.hpp"
#include "02_lstm_cell/versions.hpp"
#include "common/compare.hpp"
#include "common/support/cli/ladder.hpp"

namespace pop::lstm_cell {
namespace {

constexpr int64_t emulated_n = 32;

Matmul* version_named(const std::string& name) {
  const auto& rows = matmul_versions().rows;
  return std::find_if(rows.begin(), rows.end(), [&](auto row) { return row.name == name; })->code;
}

// Random numbers from the context's seed. `which` tells one matrix from another.
Buffer factor(const Context& context, uint64_t which, Shape shape, Type type = Type::f32) {
  return random_matrix(context, Random(context.seed()).stream(which), shape, type);
}

// Of out[m, n] = a[m, k] · b[k, n].
Work matmul_work(double m, double n, double k, Type type = Type::f32) {
  return {size_of(type) * (m * k + k * n + m * n), 2 * m * n * k};
}

// Rows from all over a result.
std::vector<float> sample(Tensor out) {
  std::vector<float> values;
  for (int64_t row = out.size(0) - 1; row >= 0; row -= out.size(0) / 40 + 1) {
    for (const float value : download(out[row])) values.push_back(value);
  }
  return values;
}

// Checks and times every version that takes the matmul on the context's device.
void time_versions(Lesson& lesson, const std::string& title, Context& context, int64_t n) {
  const Buffer a = factor(context, 0, {n, n}, context.type());
  const Buffer b = factor(context, 1, {n, n}, context.type());
  const Buffer out(context, "a matmul", {n, n}, context.type());
  Work work = matmul_work(n, n, n, context.type());
  work.flops_limit = tensor_core_limit(&context);

  std::vector<float> first;
  double worst = 0;
  std::vector<Lesson::Contestant> rungs;
  for (const Version<Matmul>& version : matmul_versions().rows) {
    if (device_of(version.path) != context.device()) continue;
    if (!version.takes(context, out, a, b, Tensor{})) continue;
    const auto job = [&](Context& on, Clock& clock) {
      poison(out);
      clock.time(work, [&] { version.code(on, out, a, b, {}); });
      if (first.empty()) first = sample(out);
      worst = std::max(worst, compare(sample(out), first).error);
    };
    const bool one_thread = version.path == Path::cpu_plain;
    rungs.push_back({version.name, one_thread ? &lesson.reference() : &context, job});
  }
  lesson.contest(title, rungs);
  lesson.check_error(title + ": all agree", worst, tolerance(context.type(), n));
}

}  // namespace

void check_matmul(Lesson& lesson) {
  // No size is a multiple of a tile, and no two are equal: a square hides a mix-up of its sides.
  const auto check = [&](const std::string& name, Matmul* plain_kernel) {
    constexpr int64_t rows = 35, columns = 19, terms = 21;
    lesson.check(name, terms, [&](Context& context) {
      const Buffer out(context, "a matmul", {rows, columns});
      poison(out);
      (&context == lesson.gpu() ? plain_kernel : matmul)(context, out,
                                                         factor(context, 0, {rows, terms}),
                                                         factor(context, 1, {terms, columns}), {});
      return download(out);
    });
  };
  check("naive matmul", version_named("naive"));
  check("tiled matmul", version_named("tiled"));
}

void time_matmul(Lesson& lesson, int64_t n) {
  const auto contestant = [&](const char* name, Context* on, Matmul* code, bool copies = false) {
    const auto job = [=](Context& context, Clock& clock) {
      const int64_t size = context.emulated() ? std::min(n, emulated_n) : n;
      const Buffer a = factor(context, 0, {size, size});
      const Buffer b = factor(context, 1, {size, size});
      const Buffer out(context, "a matmul", {size, size});
      const auto multiply = [&] { code(context, out, a, b, {}); };
      const Work work = matmul_work(size, size, size);
      copies ? clock.time(work, multiply, {a, b}, {out}) : clock.time(work, multiply);
    };
    return Lesson::Contestant{name, on, job};
  };
  const auto cpu = [&](Path path) { return lesson.kernels_only() ? nullptr : lesson.on(path); };
  lesson.contest(
      concat("A matmul of square matrices of ", n),
      {contestant("reference CPU", cpu(Path::cpu_plain), matmul),
       contestant("tuned CPU", cpu(Path::cpu_fast), matmul),
       contestant("naive GPU", lesson.gpu(), version_named("naive")),
       contestant("tiled GPU", lesson.gpu(), version_named("tiled"), true),
       contestant("tuned GPU", lesson.emulated() ? nullptr : lesson.tuned_gpu(), matmul)});
  if (lesson.emulated() && n > emulated_n)
    lesson.say("  The counts are of matrices of ", emulated_n, ".");
}

void bench_matmul(Lesson& lesson) {
  if (!lesson.kernels_only()) {
    time_versions(lesson, "Matmul of 512 on the CPU", *lesson.on(Path::cpu_fast), 512);
  }
  if (!lesson.gpu()) return;

  Settings settings = lesson.on(Path::gpu_fast)->settings();
  settings.precision = Precision::fp32;
  Context f32(settings);
  const int64_t n = f32.emulated() ? 64 : f32.free_bytes() < 1 << 30 ? 2048 : 4096;
  time_versions(lesson, concat("Matmul of ", n, " in f32"), f32, n);
  if (f32.architecture() < 80) return;

  settings.precision = Precision::bf16;
  Context bf16(settings);
  time_versions(lesson, concat("Matmul of ", n, " in bf16"), bf16, n);
}

}  // namespace pop::lstm_cell
