// Runs the threads of one block on one core. A thread runs until it ends or has to wait. Only then
// does it need a fiber of its own, so a kernel without barriers runs as a plain loop.
#pragma once

#include <cuda_runtime.h>

#include <memory>
#include <utility>
#include <vector>

#include "tools/emulator/runtime/fiber.hpp"
#include "tools/emulator/runtime/gpu.hpp"

namespace pop_emulator {

struct WarpCall {
  WarpOp op;
  unsigned mask;
  int operand, width;
  uint64_t value, result;
};

struct Thread {
  enum State { ready, at_barrier, at_warp_call, finished };

  int id;  // in its block
  uint3 index;
  State state;
  bool returned_early;
  unsigned polls;  // atomics and volatile reads so far
  const void* last_polled;
  Fiber* fiber;  // null until it starts
  const void* waits_at;
  WarpCall call;

  int warp() const { return id / warpSize; }
  int lane() const { return id % warpSize; }
};

struct Warp {  // sets of lanes
  unsigned existing, live, waiting, asking_who_is_active;
};

class Block {
 public:
  static Block& of_this_core();

  void prepare(const Launch& launch, bool checked);
  cudaError_t run(uint64_t number);  // returns the fault that stopped it, if any

  // For the running thread:
  Tally barrier(bool vote, const void* pc);
  uint64_t warp_call(const WarpCall& call, const void* pc);
  unsigned active_lanes(const void* pc);
  void yield();
  [[noreturn]] void stop(cudaError_t fault);

  Thread& lane(int warp, int lane) { return threads[warp * warpSize + lane]; }

  const Launch* launch = nullptr;
  bool checked = false;
  std::vector<Thread> threads;
  std::vector<Warp> warps;
  Thread* current = nullptr;

 private:
  [[noreturn]] static void run_threads();
  void finish(Thread& thread);
  void release_barrier();
  void try_warp_call(Thread& thread);
  void wait();
  Fiber& next_fiber(Fiber* spare);

  void run_next(int id) { queue_[--head_ % most_threads_per_block] = id; }
  void run_last(int id) { queue_[tail_++ % most_threads_per_block] = id; }

  std::vector<int> order_;
  uint16_t queue_[most_threads_per_block];  // the threads that are ready
  unsigned head_ = 0, tail_ = 0;
  int live_ = 0, at_barrier_ = 0, votes_ = 0;
  Tally tally_{};
  cudaError_t fault_ = cudaSuccess;

  Fiber host_;
  std::vector<std::unique_ptr<Fiber>> fibers_;
  std::vector<Fiber*> idle_;
};

extern __thread Block* running_block;  // null in host code
extern __thread Thread* watched;       // the thread whose own code runs now, if it is checked

// The linker may give the emulator an instrumented copy of a function of the standard library.
// So each way from a kernel into the emulator begins with one of these.
struct Unwatched {
  Thread* const thread = watched;
  Unwatched() { watched = nullptr; }
  ~Unwatched() { watched = thread; }
};

// 0, 1, ... n - 1 in the order that options() asks for.
std::vector<int> in_chosen_order(size_t n);

template <class Visit>
void for_each_lane(unsigned lanes, const Visit& visit) {
  for (; lanes; lanes &= lanes - 1) visit(__builtin_ctz(lanes));
}

}  // namespace pop_emulator
