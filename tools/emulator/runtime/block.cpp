#include "tools/emulator/runtime/block.hpp"

#include <cuda_emulator.h>

#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/runtime/memory.hpp"

__thread uint3 threadIdx, blockIdx;
__thread dim3 blockDim, gridDim;

namespace pop_emulator {

__thread Block* running_block;
__thread Thread* watched;

std::vector<int> in_chosen_order(size_t n) {
  std::vector<int> order(n);
  uint64_t state = options().seed;
  for (size_t i = 0; i < n; ++i) {
    order[i] = static_cast<int>(options().order == Order::reverse ? n - 1 - i : i);
    state = state * 6364136223846793005 + 1442695040888963407;  // the same with any C++ library
    if (options().order == Order::shuffled) std::swap(order[i], order[(state >> 33) % (i + 1)]);
  }
  return order;
}

Block& Block::of_this_core() {
  static thread_local Block* block = new Block;  // never destroyed: a kernel may call exit()
  return *block;
}

void Block::prepare(const Launch& new_launch, bool check) {
  launch = &new_launch;
  checked = check;
  gridDim = launch->grid;
  blockDim = launch->block;
  if (check) dynamic_shared_region().bytes = launch->shared_bytes;

  const int count = static_cast<int>(volume(blockDim));
  threads.resize(count);
  warps.assign((count + warpSize - 1) / warpSize, {});
  for (int id = 0; id < count; ++id) {
    threads[id].id = id;
    threads[id].index = position(id, blockDim);
    warps[id / warpSize].existing |= 1u << id % warpSize;
  }
  order_ = in_chosen_order(count);
}

cudaError_t Block::run(uint64_t number) {
  blockIdx = position(number, gridDim);
  head_ = tail_ = at_barrier_ = votes_ = 0;
  live_ = static_cast<int>(threads.size());
  fault_ = cudaSuccess;
  for (Warp& warp : warps) warp = {warp.existing, warp.existing, 0, 0};
  for (const int id : order_) {
    Thread& thread = threads[id];
    thread.state = Thread::ready;
    thread.returned_early = false;
    thread.polls = 0;
    thread.last_polled = nullptr;
    thread.fiber = nullptr;
    run_last(id);
  }

  running_block = this;
  if (checked) checker::block_begins(number);
  host_.switch_to(next_fiber(nullptr));
  if (live_ > 0 && !fault_) {  // every thread waits for another
    if (checked) checker::deadlock();
    fault_ = cudaErrorLaunchTimeout;
  }
  if (live_ > 0) {
    fibers_.clear();
    idle_.clear();
  }
  running_block = nullptr;
  return fault_;
}

// Makes the first ready thread the current one. If it has yet to start, it gets the spare fiber.
Fiber& Block::next_fiber(Fiber* spare) {
  Fiber* next = &host_;
  if (head_ != tail_) {
    current = &threads[queue_[head_++ % most_threads_per_block]];
    threadIdx = current->index;
    if (!current->fiber && spare) return *(current->fiber = spare);
    if (!current->fiber && idle_.empty()) {
      current->fiber = fibers_.emplace_back(new Fiber(run_threads)).get();
    } else if (!current->fiber) {
      current->fiber = idle_.back();
      idle_.pop_back();
    }
    next = current->fiber;
  }
  if (spare) idle_.push_back(spare);
  return *next;
}

void Block::run_threads() {
  for (Block& block = *running_block;;) {
    Thread& thread = *block.current;
    watched = block.checked ? &thread : nullptr;
    block.launch->run_thread(block.launch->arguments);
    watched = nullptr;
    block.finish(thread);

    Fiber& mine = *thread.fiber;
    Fiber& next = block.next_fiber(&mine);
    if (&next != &mine) mine.switch_to(next);
  }
}

// The others no longer wait for a thread that has ended.
void Block::finish(Thread& thread) {
  Warp& warp = warps[thread.warp()];
  thread.state = Thread::finished;
  warp.live &= ~(1u << thread.lane());
  --live_;
  if (checked) checker::thread_ends();
  for_each_lane(warp.waiting, [&](int n) { try_warp_call(lane(thread.warp(), n)); });
  if (at_barrier_ > 0 && at_barrier_ == live_) release_barrier();
}

void Block::wait() {
  if (checked) checker::settle_write();
  Fiber& mine = *current->fiber;
  Fiber& next = next_fiber(nullptr);
  if (&next != &mine) mine.switch_to(next);
}

void Block::yield() {
  run_last(current->id);
  wait();
}

void Block::stop(cudaError_t fault) {
  fault_ = fault;
  watched = nullptr;
  current->fiber->switch_to(host_);
  abort();  // the fiber is never resumed
}

Tally Block::barrier(bool vote, const void* pc) {
  current->state = Thread::at_barrier;
  current->waits_at = pc;
  votes_ += vote;
  if (++at_barrier_ == live_) release_barrier();
  wait();
  return tally_;
}

void Block::release_barrier() {
  if (checked) checker::barrier_opens();
  tally_ = {votes_, at_barrier_};
  at_barrier_ = votes_ = 0;
  for (const int id : order_) {
    if (threads[id].state != Thread::at_barrier) continue;
    threads[id].state = Thread::ready;
    run_last(id);
  }
}

}  // namespace pop_emulator
