#include "llm/parallel/job.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "common/flavour.hpp"
#include "common/support/cli/device_choice.hpp"
#include "llm/parallel/libraries.hpp"

namespace pop::parallel {
namespace {

constexpr double seconds_to_wait_for_errors = 2;

std::string host_name() {
  char name[256] = {};
  gethostname(name, sizeof name - 1);
  return name;
}

// Empty where the program has no code for a real GPU.
const std::function count_gpus = IF_NVCC(fast::visible_gpus);
const std::function gpu_identity = IF_NVCC(fast::gpu_identity);
const std::function nccl_installed = IF_NVCC(fast::nccl_installed);
const std::function nccl_communicator = IF_NVCC(fast::nccl_communicator);

bool on_a_gpu(const Context& context) { return context.on_gpu() && !context.emulated(); }

int ranks_with_same(Communicator& hosts, const std::string& mine) {
  const std::vector<size_t> all = hosts.gather(std::hash<std::string>()(mine));
  return std::count(all.begin(), all.end(), all[hosts.rank()]);
}

bool on_any_rank(Communicator& hosts, bool mine) {
  const std::vector<int> all = hosts.gather<int>(mine);
  return std::count(all.begin(), all.end(), 1) > 0;
}

}  // namespace

int visible_gpus() { return count_gpus ? count_gpus() : 0; }

Job::Job(Program& program) : program_(program) {
  program.after_parsing = [this](const std::string& command, const std::vector<std::string>& given,
                                 DeviceFlags& device, OutputSettings& output) {
    take_place(command, std::count(given.begin(), given.end(), "--plan") > 0, device, output);
  };
  program.on_error = [this](const std::string& message) { return on_error(message); };
  program.on_exit = [this](int status) { finish(status); };
}

void Job::allow(const std::string& command, Flags& flags, std::function<int(bool)> by_default) {
  commands_[command] = std::move(by_default);
  flags.add("--ranks", asked_ranks_, "Run as so many processes on this machine, through mpirun", 1,
            1 << 16);
  flags.add("--rank-timeout", timeout_seconds_,
            "Seconds that a rank waits for the others before it ends the run", 1, 1e6);
}

void Job::take_place(const std::string& command, bool planning, DeviceFlags& device,
                     OutputSettings& output) {
  if (!commands_.count(command)) {
    if (ranks() == 1) return;
    throw InputError(command.empty() ? "the lesson" : command,
                     " runs in one process: start it without mpirun or srun");
  }
  const int gpus = device.device == "auto" || device.device == "gpu" ? visible_gpus() : 0;
  const auto& by_default = commands_[command];
  const bool choose = by_default && ranks() == 1 && built_with_mpi();
  const int wanted = asked_ranks_.value_or(choose ? by_default(gpus > 0) : ranks());
  if (ranks() > 1 && wanted != ranks()) {
    throw InputError("--ranks is ", wanted, ", but the launcher has started ", ranks());
  }
  if (wanted == 1) return;
  if (planning && ranks() == 1) {
    ranks_on_paper_ = wanted;
    return;
  }
  if (!built_with_mpi()) {
    throw InputError(wanted, " ranks need MPI, and this program was built without it: install ",
                     "libopenmpi-dev and openmpi-bin, and run ./course build");
  }
  if (ranks() == 1) relaunch(wanted, program_.argv());
  hear_ctrl_c();

  // [region place]
  if (gpus > 0) device.settings.gpu_index = place_.local_rank % gpus;
  if (rank() > 0) output = {false, "", "", true};  // no JSON, no pictures, no text
  // [endregion]
  if (!device.threads && !std::getenv("OMP_NUM_THREADS")) {
    const int cores = sysconf(_SC_NPROCESSORS_ONLN);
    device.threads = std::clamp(cores / place_.local_ranks, 1, cpu_threads());
  }
}

Ranks Job::join(Output& output, const Context& context, bool sharded) {
  if (ranks_on_paper_ > 1) {
    output.say("Memory is that of one of ", ranks_on_paper_,
               " ranks, each with a device like this one.");
    return {0, ranks_on_paper_, sharded};
  }
  if (ranks() == 1) return {};
  Communicator* devices = communicator(output, context, ranks());
  output.say(ranks(), " ranks share each batch, and add up their gradients through ",
             devices->name(), sharded ? ". The optimiser is sharded." : ".");
  output.record("link", devices->name());
  return {rank(), ranks(), sharded, ranks_on_device(context), devices, &hosts()};
}

// MPI starts only now, since choosing the device may replace this program by the emulator's.
Communicator& Job::hosts() {
  if (!std::exchange(mpi_tried_, true)) {
    mpi_ = start_mpi(place_, watchdog_.emplace(rank(), timeout_seconds_));
    communicators_.push_back(mpi_->communicator(ranks()));
  }
  return *communicators_.at(0);
}

int Job::ranks_on_device(const Context& context) {
  return ranks_with_same(
      hosts(), on_a_gpu(context) ? gpu_identity(context.settings().gpu_index) : host_name());
}

Communicator* Job::communicator(Output& output, const Context& context, int ranks) {
  if (ranks_with_same(hosts(), context.device_name()) != this->ranks()) {
    throw InputError("some ranks have found a GPU and some have not: give --device gpu to see why");
  }
  Communicator* communicator = communicators_.emplace_back(mpi_->communicator(ranks)).get();
  if (!on_a_gpu(context)) return communicator;

  if (on_any_rank(hosts(), !nccl_installed())) {
    output.note("Without NCCL, the GPUs' data travels through the host. That is slow.");
    return communicator;
  }
  if (on_any_rank(hosts(), ranks_on_device(context) > 1)) prepare_to_share_gpus(output);
  return communicator
             ? communicators_.emplace_back(nccl_communicator(*communicator, *watchdog_)).get()
             : nullptr;
}

// NCCL refuses two ranks on one GPU, unless it takes them for different machines.
void Job::prepare_to_share_gpus(Output& output) {
  if (std::exchange(sharing_gpus_, true)) return;
  output.note("There are more ranks than GPUs: the results hold, and the times mean nothing.");
  setenv("NCCL_HOSTID", concat("rank-", rank()).c_str(), 0);
  setenv("NCCL_NET", "Socket", 0);
  if (ranks_with_same(hosts(), host_name()) == ranks()) setenv("NCCL_SOCKET_IFNAME", "lo", 0);
}

// A bad flag stops all ranks alike, and one line is enough. An unreadable file may stop only one.
std::string Job::on_error(const std::string& message) {
  if (ranks() == 1) return message;
  try {
    if (built_with_mpi() && !mpi_tried_) hosts();
  } catch (const std::runtime_error&) {  // the first error is the one to tell
  }
  failed_alone_ = !mpi_ || !mpi_->all_failed(seconds_to_wait_for_errors);
  if (!failed_alone_) return rank() == 0 ? message : "";
  return concat("rank ", rank(), " on ", host_name(), ": ", message);
}

void Job::finish(int status) {
  if (mpi_ && failed_alone_) mpi_->abort(status);
  while (!communicators_.empty()) communicators_.pop_back();
  mpi_.reset();
}

}  // namespace pop::parallel
