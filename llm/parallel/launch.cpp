#include "llm/parallel/launch.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#ifdef __linux__
#include <sys/prctl.h>
#endif

#include "common/support/cli/device_choice.hpp"
#include "common/support/process.hpp"

namespace pop::parallel {
namespace {

constexpr const char* relaunched_variable = "POP_RELAUNCHED";  // names the file of the ranks' pids

int number_in(const char* variable, int fallback) {
  const char* text = std::getenv(variable);
  return text ? std::atoi(text) : fallback;
}

void block_ctrl_c(bool blocked) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(blocked ? SIG_BLOCK : SIG_UNBLOCK, &signals, nullptr);
}

// On Ctrl-C, mpirun gives its ranks a second and then kills them: too little to save a large model.
// So it is kept from seeing one. This process passes it to the ranks instead.
void shield_mpirun() {
  block_ctrl_c(true);
#ifdef __linux__
  prctl(PR_SET_PDEATHSIG, SIGTERM);
#endif
}

struct Relay {
  pid_t mpirun;
  int ranks;
  int pid_file;  // to which each rank adds its own, once it has started
} relay;         // a signal's handler can reach nothing else

// Not through mpirun, which in Open MPI 4.1.6 passes no signal on.
void relay_ctrl_c(int) {
  const off_t all = relay.ranks * sizeof(pid_t);
  if (lseek(relay.pid_file, 0, SEEK_END) < all) {  // so no step has been taken yet
    kill(relay.mpirun, SIGTERM);
    return;
  }
  pid_t rank = 0;
  for (off_t at = 0; pread(relay.pid_file, &rank, sizeof rank, at) > 0; at += sizeof rank) {
    kill(rank, SIGINT);
  }
}

}  // namespace

Place place_from_environment() {
  // Open MPI's names, MPICH's and Slurm's. An mpirun inside a Slurm job sets its own as well, and
  // MPICH's mpiexec is told from srun by its local rank. Slurm lists each machine's count of ranks,
  // as in "8(x3),4", and we take the first. The simplest launchers say nothing of machines.
  constexpr const char* launchers[][4] = {
      {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK",
       "OMPI_COMM_WORLD_LOCAL_SIZE"},
      {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
      {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID", "SLURM_STEP_TASKS_PER_NODE"},
      {"PMI_RANK", "PMI_SIZE", "PMI_RANK", "PMI_SIZE"}};
  for (const auto& [rank, ranks, local_rank, local_ranks] : launchers) {
    if (number_in(ranks, 0) < 1 || number_in(local_rank, -1) < 0) continue;
    return {number_in(rank, 0), number_in(ranks, 1), number_in(local_rank, 0),
            std::max(number_in(local_ranks, 1), 1)};
  }
  return {};
}

// Variables, because Open MPI 4 and 5 and MPICH have few flags in common.
void prepare_local_launch(int ranks) {
  const std::string threads = concat(std::max(cpu_threads() / ranks, 1));
  const char* defaults[][2] = {
      {"OMP_NUM_THREADS", threads.c_str()},
      {"OMPI_ALLOW_RUN_AS_ROOT", "1"},  // as in a container: it starts only what root has started
      {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
      {"OMPI_MCA_rmaps_base_oversubscribe", "1"},  // more ranks than cores
      {"PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"},
      {"OMPI_MCA_hwloc_base_binding_policy", "none"},  // a rank's threads may use any core
      {"PRTE_MCA_hwloc_default_binding_policy", "none"},
      {"OMPI_MCA_pml", "ob1"},  // from here on: one machine needs no network
      {"OMPI_MCA_btl", "self,vader"},
      {"OMPI_MCA_oob_tcp_if_include", "127.0.0.0/8"},
      {"NCCL_SOCKET_IFNAME", "lo"}};
  for (const auto& [variable, value] : defaults) setenv(variable, value, 0);
}

void relaunch(int ranks, char** argv) {
  if (std::getenv(relaunched_variable)) {  // or each rank would start ranks of its own, for ever
    throw std::runtime_error(
        "the mpirun on the PATH has not told this process its rank: use Open MPI's or MPICH's");
  }
  std::string pids = std::filesystem::temp_directory_path() / "pop-ranks-XXXXXX";
  relay = {0, ranks, mkostemp(pids.data(), O_CLOEXEC)};
  if (relay.pid_file < 0) throw std::runtime_error(concat("cannot create ", pids));
  setenv(relaunched_variable, pids.c_str(), 1);
  prepare_local_launch(ranks);
  Command mpirun{
      {"mpirun", "-np", concat(ranks), "-host", concat("localhost:", ranks), own_path()}};
  while (*++argv) mpirun.words.push_back(*argv);
  mpirun.capture = false;
  mpirun.prepare = shield_mpirun;
  mpirun.started = [](int process) {
    relay.mpirun = process;
    for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, relay_ctrl_c);
  };
  try {
    const int status = run_process(mpirun).status;
    unlink(pids.c_str());
    _exit(status);
  } catch (const std::runtime_error&) {
    unlink(pids.c_str());
    throw std::runtime_error(concat(ranks, " ranks need mpirun, which is not on the PATH: install ",
                                    "openmpi-bin, or load your cluster's MPI module"));
  }
}

void hear_ctrl_c() {
  const char* pids = std::getenv(relaunched_variable);
  if (!pids) return;
  block_ctrl_c(false);
  const pid_t own = getpid();
  std::ofstream(pids, std::ios::app).write(reinterpret_cast<const char*>(&own), sizeof own);
}

}  // namespace pop::parallel
