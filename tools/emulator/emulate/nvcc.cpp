#include "tools/emulator/emulate/nvcc.hpp"

#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "common/support/strings.hpp"
#include "tools/emulator/emulate/nvcc_messages.hpp"
#include "tools/emulator/runner/architecture.hpp"

namespace pop_emulator {
namespace {

bool says(const Opinion& opinion, const char* words) {
  for (const Breach& breach : opinion.breaches) {
    if (breach.what.find(words) != std::string::npos) return true;
  }
  return false;
}

}  // namespace

std::string find_nvcc() {
  const auto variable = [](const char* name) { return std::getenv(name) ? std::getenv(name) : ""; };
  Words folders = pop::split(variable("PATH"), ':');
  for (const char* toolkit :
       {variable("CUDA_PATH"), variable("CUDA_HOME"), "/usr/local/cuda", "/opt/cuda"}) {
    if (*toolkit) folders.push_back(pop::concat(toolkit, "/bin"));
  }
  for (const std::string& folder : folders) {
    if (access((folder + "/nvcc").c_str(), X_OK) == 0) return folder + "/nvcc";
  }
  return "";
}

Nvcc::Nvcc(Words command, const Program& program, bool architecture_is_open, std::string folder)
    : command_(std::move(command)),
      sources_(program.cuda_sources()),
      own_files_(program.own_files()),
      settings_(program.settings()),
      architecture_is_open_(architecture_is_open),
      folder_(std::move(folder)),
      opinion_(std::async(std::launch::async, [this] { return judge_all(); })) {}

Nvcc::~Nvcc() {
  {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
    if (process_ > 0) kill(-process_, SIGKILL);
  }
  opinion_.wait();
}

Opinion Nvcc::opinion(double seconds) const {
  if (opinion_.wait_for(std::chrono::duration<double>(seconds)) == std::future_status::ready) {
    return opinion_.get();
  }
  return {false, false, {}, "it was not waited for"};
}

Opinion Nvcc::judge_all() try {
  Opinion all = {true, true};
  for (const std::string& source : sources_) {
    Opinion one = judge(source);
    if (!one.given) return any_is_error(all.breaches) ? all : one;
    all.accepted &= one.accepted;
    all.breaches.insert(all.breaches.end(), one.breaches.begin(), one.breaches.end());
  }
  return all;
} catch (const std::runtime_error& error) {
  return {false, false, {}, error.what()};
}

// A tutorial's build file gives the flags that its source needs, so we add those that nvcc misses.
// Of flags that contradict each other, nvcc follows the last.
Opinion Nvcc::judge(const std::string& source) {
  Words flags = {"-arch=" + architecture_name(settings_.architecture),
                 pop::concat("-std=c++", settings_.standard), "--extended-lambda"};
  if (sources_.size() > 1) flags.push_back("-rdc=true");
  if (settings_.relaxed_constexpr) flags.push_back("--expt-relaxed-constexpr");
  Opinion opinion = ask(source, flags);

  Breaches of_constexpr;
  for (int round = 0; round < 2 && !opinion.accepted; ++round) {
    const size_t before = flags.size();
    if (says(opinion, "separate compilation") || says(opinion, "Unresolved extern")) {
      flags.push_back("-rdc=true");
    }
    if (says(opinion, "--expt-relaxed-constexpr")) {
      flags.push_back("--expt-relaxed-constexpr");
      for (const Breach& breach : opinion.breaches) {
        if (breach.what.find("--expt-relaxed") != breach.what.npos) of_constexpr.push_back(breach);
      }
    }
    if (flags.size() > before) opinion = ask(source, flags);
  }

  // We may have missed that it needs a newer GPU or C++20.
  const bool may_be_newer = !any_is_error(opinion.breaches) || says(opinion, "target");
  if (opinion.given && !opinion.accepted && may_be_newer) {
    if (architecture_is_open_) flags[0] = "-arch=sm_90a";
    flags[1] = "-std=c++20";
    if (Opinion newer = ask(source, flags); newer.accepted) opinion = newer;
  }
  opinion.breaches.insert(opinion.breaches.end(), of_constexpr.begin(), of_constexpr.end());
  return opinion;
}

// The kernels alone, as far as an assembler that does not optimise: a third of a whole build.
Opinion Nvcc::ask(const std::string& source, const Words& flags) {
  Words words = command_ + flags + settings_.flags;
  for (const std::string& folder : settings_.include_folders) words.push_back("-I" + folder);
  words = words + Words{"-cubin", "-Xptxas=-O0", "-o", folder_ + "/nvcc.cubin", "-x", "cu", source};

  pop::Command command{words, {"LC_ALL=C", "TMPDIR=" + folder_}};
  command.prepare = [] { setpgid(0, 0); };  // so that one signal stops all its parts
  command.started = [this](int process) {
    const std::lock_guard lock(mutex_);
    process_ = process;
    if (stopped_) kill(-process, SIGKILL);
  };
  const Exit exit = pop::run_process(command);
  const std::lock_guard lock(mutex_);
  process_ = 0;
  return read_nvcc(exit, own_files_, source, settings_.root);
}

}  // namespace pop_emulator
