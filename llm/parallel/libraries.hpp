// All that the course asks of two libraries. MPI lets the processes of one launch talk. NCCL, from
// NVIDIA, moves data from GPU to GPU without the host.
#pragma once

#include <memory>

#include "llm/parallel/communicator.hpp"
#include "llm/parallel/launch.hpp"
#include "llm/parallel/watchdog.hpp"

namespace pop::parallel {

class Mpi {
 public:
  virtual ~Mpi() = default;  // waits for all ranks to get here

  // Joins the first so many ranks. All must call it, and the others get null. It takes tensors on
  // any device: those on a GPU travel through the host's memory.
  virtual std::unique_ptr<Communicator> communicator(int ranks) = 0;

  // For a rank that has failed: whether all the others call this too, within so many seconds.
  virtual bool all_failed(double seconds) = 0;

  virtual void abort(int status) = 0;  // ends every rank
};

bool built_with_mpi();
std::unique_ptr<Mpi> start_mpi(const Place& place, Watchdog& watchdog);  // once in a process

namespace fast {
int visible_gpus();
std::string gpu_identity(int index);  // differs between any two GPUs, whatever their machines

bool nccl_installed();

// Joins the current GPUs of the ranks of `hosts`, a communicator that takes tensors on the CPU.
std::unique_ptr<Communicator> nccl_communicator(Communicator& hosts, Watchdog& watchdog);
}  // namespace fast

}  // namespace pop::parallel
