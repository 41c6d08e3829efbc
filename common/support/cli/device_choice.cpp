#include "common/support/cli/device_choice.hpp"

#include <unistd.h>

#include <climits>
#include <cstdlib>

#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

#include "common/support/emulation.hpp"
#include "common/support/process.hpp"

namespace pop {
namespace {

constexpr const char* reason_variable = "POP_NO_GPU";  // tells the sibling why it was started

// This command line, for NAME-checked, NAME-emulated or NAME-ladders.
Words sibling(const std::string& suffix, char** argv) {
  std::string name = own_path();
  for (const std::string own : {"-checked", "-emulated", "-ladders"}) {
    if (ends_with(name, own)) name.resize(name.size() - own.size());
  }
  Words words = {name + suffix};
  while (*++argv) words.push_back(*argv);
  return words;
}

// Replaces this program by that one. Returns true if it is that one already, and false if there is
// none.
bool become_sibling(const std::string& suffix, char** argv) {
  const Words words = sibling(suffix, argv);
  if (words[0] != own_path()) replace_process(words);
  return words[0] == own_path();
}

// Only NAME-ladders can emulate all tuned kernels. tools/setup/run.sh builds it by the same rule.
bool asks_for_tuned_kernels(const DeviceFlags& flags, const std::string& command) {
  if (!flags.kernels.empty()) return flags.kernels == "fast";
  const bool rounded = !flags.precision.empty() && flags.precision != "fp32";
  return command == "bench" || rounded || flags.max_architecture;
}

Precision choose_precision(const std::string& asked, Precision best, int architecture) {
  if (asked.empty()) {
    if (best == Precision::fp32 || architecture == 0) return Precision::fp32;
    return architecture >= architecture_for(best) ? best : Precision::fp16;
  }
  if (asked == "fp32") return Precision::fp32;
  if (best == Precision::fp32) throw InputError("this stage has no --precision ", asked);
  if (asked == "fp16") return Precision::fp16;
  return asked == "bf16" ? Precision::bf16 : Precision::fp8;
}

}  // namespace

void DeviceFlags::add_everyday(Flags& flags) {
  flags.choose("--device", device, "Where to run", {"auto", "cpu", "gpu", "emulated"})
      .choose("--kernels", kernels, "The chapter's kernels, or the tuned ones [fast]",
              {"plain", "fast"})
      .add("--seed", settings.seed, "Decides every random number", 0, 9e18);
}

void DeviceFlags::add_advanced(Flags& flags) {
  flags
      .choose("--precision", precision, "Of the fast GPU path [the best that the GPU has]",
              {"fp32", "bf16", "fp16", "fp8"})
      .add("--threads", threads, "Of the tuned CPU code [one for each core]", 1, 1024)
      .add("--nondeterministic", settings.nondeterministic,
           "Allow faster kernels that do not repeat bit for bit")
      .add("--max-sm", max_architecture, "Use no instructions newer than this: 75, 80, ...", 75,
           1000);
}

DeviceChoice choose_device(const DeviceFlags& flags, Precision best, const std::string& command,
                           bool lesson, char** argv) {
  DeviceChoice choice{flags.settings, std::nullopt, ""};
  Settings gpu = flags.settings;
  gpu.device = Device::gpu;
  gpu.kernels = Kernels::fast;
  gpu.max_architecture = flags.max_architecture.value_or(gpu.max_architecture);
  if (flags.threads) set_cpu_threads(*flags.threads);

  const bool tuned = asks_for_tuned_kernels(flags, command);
  const bool ladders = ends_with(own_path(), "-ladders");
  if (ladders) emulation::imitate(gpu.max_architecture);

  bool emulator = false;
  int architecture = 0;
  if (flags.device != "cpu") {
    try {
      const Context probe(gpu);
      emulator = probe.emulated();
      architecture = (emulator || probe.predicted()) && !ladders ? 0 : probe.architecture();
      if (emulator) choice.no_gpu = "this is the emulator's program";
      choice.gpu = gpu;
    } catch (const NoGpu& error) {
      choice.no_gpu = error.what();
    }
    const char* reason = std::getenv(reason_variable);
    if (reason && !choice.no_gpu.empty()) choice.no_gpu = reason;
  }
  const bool real_gpu = choice.gpu && !emulator;

  if (flags.device == "gpu" && !real_gpu) throw NoGpu("--device gpu: " + choice.no_gpu);
  if (flags.device == "emulated") {
    const bool built = become_sibling(tuned ? "-ladders" : lesson ? "-checked" : "-emulated", argv);
    if (!emulator || (tuned && !built)) {
      throw std::runtime_error("the emulator's programs were not built: run ./course build");
    }
    choice.no_gpu.clear();
  }
  if (flags.device == "auto" && lesson && !real_gpu) {
    setenv(reason_variable, choice.no_gpu.c_str(), 1);
    if (tuned && command == "bench") become_sibling("-ladders", argv);
    if (!emulator) become_sibling("-checked", argv);
  }

  const bool emulate = flags.device == "emulated";
  const bool plain = flags.kernels.empty() ? emulate && !tuned : flags.kernels == "plain";
  if (real_gpu || emulate) choice.settings = gpu;
  choice.settings.kernels = plain ? Kernels::plain : Kernels::fast;
  const bool tuned_gpu = (real_gpu || emulate) && !plain;
  choice.settings.precision = choose_precision(flags.precision, best, tuned_gpu ? architecture : 0);
  if (architecture > 0)
    choice.gpu->precision = choose_precision(flags.precision, best, architecture);
  return choice;
}

Words predicting_sibling(const DeviceFlags& flags, const std::string& command, char** argv) {
  if (asks_for_tuned_kernels(flags, command)) {
    const Words ladders = sibling("-ladders", argv);
    if (access(ladders[0].c_str(), X_OK) == 0) return ladders;
  }
  const Words checked = sibling("-checked", argv);
  return access(checked[0].c_str(), X_OK) == 0 ? checked : Words{};
}

std::string own_path() {
  char path[PATH_MAX] = {};
#ifdef __APPLE__
  uint32_t size = sizeof path;
  if (_NSGetExecutablePath(path, &size) != 0) return "";
#else
  if (readlink("/proc/self/exe", path, sizeof path - 1) < 0) return "";
#endif
  return path;
}

}  // namespace pop
