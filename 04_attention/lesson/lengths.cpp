// Time and memory against length, with the scores stored and without.
#include "04_attention/lesson/parts.hpp"

namespace pop::attending {
namespace {

constexpr int head_size = 64;

struct Entry {
  std::string name, key;
  Context* context;
  Type type;
  Series times = {};
};

std::vector<Entry> entries(Lesson& lesson, bool real_gpu) {
  Context* fast = lesson.on(real_gpu ? Path::gpu_fast : Path::cpu_fast);
  std::vector<Entry> list = {
      {"stored", "stored", real_gpu ? lesson.gpu() : &lesson.reference(), Type::f32},
      {"flash", "flash", fast, Type::f32}};
  if (fast->type() == Type::bf16) list.push_back({"flash in bf16", "flash_bf16", fast, Type::bf16});
  if (fast->type() == Type::f16) list.push_back({"flash in fp16", "flash_fp16", fast, Type::f16});
  return list;
}

double saved_bytes(const Context& context, int heads, int length) {
  return 4.0 * attention_saved_shape(context, 1, heads, length, length).count();
}

// Backward needs a second table of the size of the saved one. Returns 0 if they do not fit.
double milliseconds(const Entry& entry, int heads, int length) {
  Context& context = *entry.context;
  const double needed = 2 * saved_bytes(context, heads, length);
  if (needed > 0.5 * context.free_bytes()) return 0;
  const Problem problem(context, {1, length, length, heads, head_size}, entry.type, {});
  const auto job = [&] {
    problem.forward();
    problem.backward();
  };
  return measure(context, problem.work(), job).milliseconds;
}

}  // namespace

void sweep_lengths(Lesson& lesson, bool thorough) {
  const bool real_gpu = lesson.gpu() && !lesson.emulated();
  const int heads = real_gpu ? 12 : 1, longest = real_gpu ? 16384 : 4096, factor = thorough ? 2 : 4;
  const double patience = thorough ? 150 : 30;  // ms: after a slower run, a version drops out
  lesson.heading(concat("Forward and backward against length: one sequence, ", heads,
                        real_gpu ? " heads" : " head", " of 64, on the ",
                        real_gpu ? "GPU" : "CPU"));

  std::vector<Entry> list = entries(lesson, real_gpu);
  std::vector<Series> memory = {{"stored", {}, {}}, {"flash", {}, {}}};
  std::vector<std::vector<std::string>> rows = {{"length"}};
  for (const Entry& entry : list) rows[0].push_back(entry.name + " (ms)");
  rows[0].insert(rows[0].end(), {"stored saves", "flash saves"});

  for (int length = longest / 64, row = 0; length <= longest; length *= factor, ++row) {
    const std::string path = concat("lengths/", row, "/");
    lesson.record(path + "length", length);
    std::vector<std::string>& cells = rows.emplace_back(1, with_commas(length));
    for (Entry& entry : list) {
      const bool out = !entry.times.y.empty() && entry.times.y.back() > patience;
      const double time = out ? 0 : milliseconds(entry, heads, length);
      cells.push_back(time == 0 ? "-" : significant(time));
      if (time == 0) continue;
      entry.times.x.push_back(length);
      entry.times.y.push_back(time);
      lesson.record(path + entry.key + "_ms", time);
    }
    for (Series& series : memory) {
      const Kernels kernels = series.name == "flash" ? Kernels::fast : Kernels::plain;
      const double bytes = saved_bytes(Context({Device::cpu, kernels}), heads, length);
      cells.push_back(in_bytes(bytes));
      series.x.push_back(length);
      series.y.push_back(bytes / (1 << 20));
      lesson.record(path + series.name + "_bytes", static_cast<int64_t>(bytes));
    }
  }
  lesson.table(rows);
  if (list[0].times.x.size() < memory[0].x.size()) {
    lesson.say("  (- was not run: it would take too long, or not fit)");
  }

  std::vector<Series> times;
  for (const Entry& entry : list) times.push_back({entry.name, entry.times.x, entry.times.y});
  const Axis length{"length (tokens)", true};
  lesson.show({"time", "Time against length",
               "Once the device is busy, twice the length takes four times as long, with or "
               "without flash attention: there are four times as many pairs.",
               plot(length, {"forward and backward (ms)", true}, times)});
  lesson.show({"memory", "Memory against length",
               "The stored version saves a number for every pair of tokens, and flash attention "
               "one for every token.",
               plot(length, {"saved for backward (MiB)", true}, memory)});
}

}  // namespace pop::attending
