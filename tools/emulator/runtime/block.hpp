// Runs the threads of one block on one core. A thread runs until it ends or has to wait. Only then
// does it need a fiber of its own, so a kernel without barriers runs as a plain loop.
#pragma once

#include <cuda_runtime.h>

#include <string>
#include <utility>
#include <vector>

#include "tools/emulator/checker/findings.hpp"
#include "tools/emulator/checker/stamp.hpp"
#include "tools/emulator/runtime/fiber.hpp"
#include "tools/emulator/runtime/gpu.hpp"
#include "tools/emulator/runtime/tracer.hpp"

namespace pop_emulator {

class Awaited;
class Gang;

struct WarpCall {
  WarpOp op;
  unsigned mask;
  int operand, width;
  uint64_t value, result;
};

struct Thread {
  enum State : uint8_t { ready, at_barrier, at_warp_call, waiting, finished };

  int id;      // in its block
  int number;  // in its gang
  uint3 index;
  State state;
  bool returned_early;
  bool may_give_up;  // its present wait
  unsigned polls;    // atomics and volatile reads so far
  const void* last_polled;
  Fiber* fiber;           // null until it starts
  const char* stack;      // of that fiber; null while it has a guard
  const void* called_at;  // while it is in a call of the emulator
  const void* waits_at;
  Awaited* awaited;  // null again once the wait is over
  WarpCall call;

  // The checker ignores a thread's local variables, unless a guard wants to hear of each access.
  using Guard = void (*)(const void* address, size_t size, Touch touch, const void* pc);
  Guard guard;
  void guard_stack(Guard new_guard) {
    guard = new_guard;
    stack = guard ? nullptr : fiber->stack();
  }

  int warp() const { return static_cast<unsigned>(id) / warpSize; }
  int lane() const { return static_cast<unsigned>(id) % warpSize; }
};

struct Warp {  // sets of lanes
  unsigned existing, live, waiting, asking_who_is_active;
};

class Block {
 public:
  Block(Gang& gang, int slot) : gang(gang), slot(slot) {}

  void prepare(const Launch& launch, bool checked);
  void begin(uint3 block_index);
  bool can_run() const { return head_ != tail_; }
  void resume();  // until it ends, has to wait for another block, or has had its turn
  int live() const { return live_; }
  void wake(Thread& thread, bool first = false);
  void leave_thread_loop();  // see emulator/thread_loop.h

  // For the running thread:
  Tally barrier(bool vote, const void* pc);
  uint64_t warp_call(const void* pc);  // the one in its record
  unsigned active_lanes(const void* pc);
  void wait();  // until something wakes it
  void yield();
  [[noreturn]] void stop(cudaError_t fault);

  Thread& lane(int warp, int lane) { return threads[warp * warpSize + lane]; }

  Gang& gang;
  const int slot;  // in the gang
  int rank = 0;    // in its cluster
  uint3 index{};
  const Launch* launch = nullptr;
  bool checked = false;
  std::vector<Thread> threads;
  std::vector<Warp> warps;
  Thread* current = nullptr;

  [[noreturn]] static void run_threads();  // what each fiber does

 private:
  void reset(Thread& thread);
  void finish(Thread& thread);
  void wait_in_any_case();
  void release_barrier();
  void try_warp_call(Thread& thread);
  Fiber& next_fiber(Fiber* spare);

  void run_next(int id) { queue_[--head_ % most_threads_per_block] = id; }
  void run_last(int id) { queue_[tail_++ % most_threads_per_block] = id; }

  bool begins_as_loop_ = false;
  std::vector<int> order_;
  uint16_t queue_[most_threads_per_block];  // the threads that are ready
  unsigned head_ = 0, tail_ = 0;
  int live_ = 0, at_barrier_ = 0, votes_ = 0, yields_ = 0;
  Tally tally_{};
};

extern __thread Block* running_block;  // null in host code
extern __thread Thread* watched;  // the thread whose own code runs now, if it is checked or traced

// The linker may give the emulator an instrumented copy of a function of the standard library.
// So each way from a kernel into the emulator begins with one of these.
struct Unwatched {
  Thread* const thread = watched;
  Unwatched() { watched = nullptr; }
  ~Unwatched() { watched = thread; }
};

#define POP_CALLER __builtin_return_address(0)

Block& calling_block();  // ends the program if the caller is the host

inline Block& block_with_all_threads() {
  if (in_thread_loop) running_block->leave_thread_loop();
  return running_block ? *running_block : calling_block();
}

// A kernel's call of the emulator. If that makes further calls, they keep the kernel's place.
class Call {
 public:
  explicit Call(const void* pc) : outer_(thread.called_at) {
    if (!outer_) thread.called_at = pc;
  }
  Call(const Call&) = delete;
  ~Call() { thread.called_at = outer_; }

  const void* pc() const { return thread.called_at; }

  // Reports that the thread does `what`, and ends the kernel.
  [[noreturn]] void refuse(Fault fault, const std::string& title, const std::string& what,
                           const std::string& explanation, cudaError_t error) const;

  Block& block = block_with_all_threads();
  Thread& thread = *block.current;

 private:
  const Unwatched unwatched_;
  const void* const outer_;
};

// Within a Call: tells the tracer, if there is one.
inline void trace(Deed deed, const void* address = nullptr, size_t amount = 0) {
  if (tracer) tracer->note(running_block->current->called_at, deed, address, amount);
}

// 0, 1, ... n - 1 in the order that options() asks for.
std::vector<int> in_chosen_order(size_t n);

template <class Visit>
void for_each_lane(unsigned lanes, const Visit& visit) {
  for (; lanes; lanes &= lanes - 1) visit(__builtin_ctz(lanes));
}

}  // namespace pop_emulator
