#include "llm/commands/costs.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <fstream>

#include "common/support/allocated.hpp"

namespace pop {
namespace {

int64_t linux_reports(const std::string& field) {  // in bytes; 0 on another system
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if (int64_t kib = 0; word == field && status >> kib) return kib * 1024;
  }
  return 0;
}

}  // namespace

void show_plan(Output& output, const Context& context, Model& model, const TrainingConfig& config,
               int64_t length, const TrainerOptions& options, const parallel::Ranks& ranks,
               const Frozen& frozen) {
  StepShape shape = own_step(context, model, config, length, options, ranks);
  std::string obstacle;
  try {
    const int64_t usable = usable_bytes(context) / ranks.on_device;
    shape = fitted(context, model, shape, options, std::max<int64_t>(usable - frozen.bytes, 0));
  } catch (const InputError& error) {
    obstacle = error.what();
    shape.micro_batch = 1;
  }
  const MemoryPlan memory = plan_step(context, model, shape);

  // Going backward takes two matmuls for each one going forward, or one if the weight is frozen.
  // Hoffmann and others (2022) found that a fixed budget of operations is best spent at about 20
  // tokens for each parameter.
  const int64_t parameters = model.parameters.count(), optimal_tokens = 20 * parameters;
  const double per_token = frozen.count > 0 ? 2 * model.flops_per_token(length) + 6.0 * parameters
                                            : 3 * model.flops_per_token(length);
  const double per_step = static_cast<double>(config.batch) * length,
               tokens = per_step * config.steps;

  std::vector<std::vector<std::string>> rows = {{"The plan", ""}};
  const auto row = [&](const char* title, const char* key, auto value, const std::string& text) {
    rows.push_back({title, text});
    output.record(key, value);
  };
  const auto count = [&](const char* title, const char* key, int64_t value) {
    row(title, key, value, with_commas(value));
  };
  const auto bytes = [&](const char* title, const char* key, int64_t value) {
    row(title, key, value, in_bytes(value));
  };
  const auto flops = [&](const char* title, const char* key, double value) {
    row(title, key, value, significant(value));
  };
  count("parameters", "parameters", parameters);
  if (frozen.count > 0) count("frozen parameters", "frozen_parameters", frozen.count);
  count("sequences in one pass", "micro_batch", shape.micro_batch);
  if (frozen.count > 0) bytes("memory: frozen weights", "memory/frozen", frozen.bytes);
  bytes("memory: weights and gradients", "memory/parameters", memory.parameters);
  bytes("memory: optimiser", "memory/optimizer", memory.optimizer);
  bytes("memory: activations", "memory/activations", memory.activations);
  bytes("memory: logits", "memory/logits", memory.logits);
  bytes("memory: other working space", "memory/scratch", memory.scratch);
  bytes("memory in all", "planned_memory_bytes", frozen.bytes + memory.total());
  count("tokens in the run", "tokens", std::min(tokens, 9e18));
  count("operations for each token", "flops_per_token", static_cast<int64_t>(per_token));
  flops("operations in the run", "flops", per_token * tokens);
  if (frozen.count == 0) {
    count("compute-optimal tokens", "compute_optimal_tokens", optimal_tokens);
    flops("operations for those", "compute_optimal_flops", per_token * optimal_tokens);
  }
  output.table(rows);
  output.record("fits", obstacle.empty());
  output.say(obstacle.empty() ? "It fits on this device." : "It does not fit here: " + obstacle);
}

void show_profile(Output& output, const StepProfile& profile) {
  double total = 0;
  for (const Profile::Entry& entry : profile.entries)
    total += entry.depth == 0 ? entry.milliseconds : 0;

  std::vector<Profile::Entry> entries = profile.entries;  // each under the one that it is part of
  const auto key = [](std::string name) {  // so that "mlp/gelu" comes before "mlp backward"
    std::replace(name.begin(), name.end(), '/', '\1');
    return name;
  };
  std::sort(entries.begin(), entries.end(),
            [&](const auto& a, const auto& b) { return key(a.name) < key(b.name); });
  std::vector<std::vector<std::string>> rows = {{"operation", "calls", "ms", "share"}};
  for (const Profile::Entry& entry : entries) {
    const std::string path = concat("profile/", rows.size() - 1);
    const double milliseconds = entry.milliseconds / profile.steps;
    output.record(path + "/name", entry.name);
    output.record(path + "/calls", entry.calls / profile.steps);
    output.record(path + "/ms", milliseconds);
    rows.push_back(
        {std::string(2 * entry.depth, ' ') + entry.name.substr(entry.name.rfind('/') + 1),
         concat(entry.calls / profile.steps), fixed(milliseconds, 3),
         fixed(100 * entry.milliseconds / total, 1) + "%"});
  }
  rows.push_back({"in all", "", fixed(total / profile.steps, 3), "100.0%"});
  output.heading(concat("One step, as the mean of the last ", profile.steps));
  output.table(rows);
}

// Most of what a process holds at its start is the CUDA libraries, even in a run on the CPU.
PeakMemory::PeakMemory(const Context& context)
    : context_(context),
      held_(context.on_gpu() ? gpu_bytes_allocated() : linux_reports("VmRSS:")) {}

int64_t PeakMemory::steady_bytes() const {
  return context_.on_gpu() ? gpu_bytes_allocated() - held_ : bytes();
}

int64_t PeakMemory::bytes() const {
  if (context_.on_gpu()) return most_gpu_bytes_allocated() - held_;
  if (held_ > 0) return linux_reports("VmHWM:") - held_;
  rusage usage;  // elsewhere; on Linux this would also count the program that started us
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;  // in bytes on macOS
}

}  // namespace pop
