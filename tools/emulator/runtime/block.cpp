#include "tools/emulator/runtime/block.hpp"

#include <cuda_emulator.h>

#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/runtime/gang.hpp"

__thread uint3 threadIdx, blockIdx;
__thread dim3 blockDim, gridDim;

namespace pop_emulator {

__thread Block* running_block;
__thread Thread* watched;
POP_PER_CORE bool in_thread_loop;
Tracer* tracer;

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

Block& calling_block() {
  if (running_block) return *running_block;
  fputs("the host called a function that only a kernel can call, which nvcc would refuse\n",
        stderr);
  exit(2);
}

void Call::refuse(Fault fault, const std::string& title, const std::string& what,
                  const std::string& explanation, cudaError_t error) const {
  if (block.checked || tracer) checker::thread_fails(fault, title, what, explanation);
  block.stop(error);
}

void Block::prepare(const Launch& new_launch, bool check) {
  launch = &new_launch;
  checked = check;
  rank = static_cast<int>(slot % volume(launch->cluster));

  const int count = static_cast<int>(volume(launch->block));
  threads.resize(count);
  warps.assign((count + warpSize - 1) / warpSize, {});
  for (int id = 0; id < count; ++id) {
    threads[id].id = id;
    threads[id].number = slot * numbers_per_block(*launch) + id;
    threads[id].index = position(id, launch->block);
    threads[id].called_at = nullptr;
    warps[id / warpSize].existing |= 1u << id % warpSize;
  }
  order_ = in_chosen_order(count);
  begins_as_loop_ = !checked && !tracer && gang.size() == 1 && options().order == Order::forward;
}

inline void Block::reset(Thread& thread) {
  thread.state = Thread::ready;
  thread.returned_early = false;
  thread.polls = 0;
  thread.last_polled = thread.called_at = nullptr;
  thread.fiber = nullptr;
}

void Block::begin(uint3 block_index) {
  index = block_index;
  head_ = tail_ = at_barrier_ = votes_ = 0;
  live_ = static_cast<int>(threads.size());
  in_thread_loop = begins_as_loop_;
  for (Warp& warp : warps) warp = {warp.existing, warp.existing, 0, 0};
  for (const int id : order_) {
    reset(threads[id]);
    run_last(id);
    if (begins_as_loop_) break;  // the first thread's record stands for all
  }
}

void Block::leave_thread_loop() {
  in_thread_loop = false;
  Fiber* const fiber = current->fiber;
  current = &threads[(threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x];
  for (Thread& thread : threads) {
    reset(thread);
    if (&thread > current) run_last(thread.id);
    if (&thread >= current) continue;
    thread.state = Thread::finished;
    warps[thread.warp()].live &= ~(1u << thread.lane());
    --live_;
  }
  current->fiber = fiber;
  current->stack = fiber->stack();
}

void Block::resume() {
  blockIdx = index;
  running_block = this;
  yields_ = 0;
  if (checked) checker::block_resumes();
  gang.host.switch_to(next_fiber(nullptr));
}

// Makes the first ready thread the current one. If it has yet to start, it gets the spare fiber.
inline Fiber& Block::next_fiber(Fiber* spare) {
  Fiber* next = &gang.host;
  if (head_ != tail_ && yields_ <= live_) {
    current = &threads[queue_[head_++ % most_threads_per_block]];
    threadIdx = current->index;
    if (!current->fiber) {
      current->fiber = spare ? std::exchange(spare, nullptr) : &gang.take_fiber();
      current->stack = current->fiber->stack();
    }
    next = current->fiber;
  }
  if (spare) gang.give_back(*spare);
  return *next;
}

void Block::run_threads() {
  for (;;) {
    Block& block = *running_block;
    watched = block.checked || tracer ? block.current : nullptr;
    uint3 index;
    do {
      block.launch->run_thread(block.launch->function, block.launch->arguments);
      index = threadIdx;
    } while (next_in_thread_loop(index));
    watched = nullptr;
    Thread& thread = *block.current;
    if (std::exchange(in_thread_loop, false)) {
      block.live_ = 0;
    } else {
      block.finish(thread);
    }

    Fiber& mine = *thread.fiber;
    Fiber& next = block.next_fiber(&mine);
    if (&next != &mine) mine.switch_to(next);
  }
}

// The others no longer wait for a thread that has ended.
inline void Block::finish(Thread& thread) {
  Warp& warp = warps[thread.warp()];
  thread.state = Thread::finished;
  warp.live &= ~(1u << thread.lane());
  --live_;
  if (checked) checker::thread_ends();
  for_each_lane(warp.waiting, [&](int n) { try_warp_call(lane(thread.warp(), n)); });
  if (at_barrier_ > 0 && at_barrier_ == live_) release_barrier();
  if (gang.has_meetings()) gang.meetings().thread_ended();
}

void Block::wake(Thread& thread, bool first) {
  thread.state = Thread::ready;
  first ? run_next(thread.id) : run_last(thread.id);
}

// Mostly the next thread has started already, and this way calls nothing but the switch.
void Block::wait() {
  if (tail_ - head_ > 3) {
    const Fiber* const soon = threads[queue_[(head_ + 3) % most_threads_per_block]].fiber;
    if (soon) soon->prefetch();
  }
  if (checked || head_ == tail_ || yields_ > live_) return wait_in_any_case();
  Thread& next = threads[queue_[head_ % most_threads_per_block]];
  if (!next.fiber || &next == current) return wait_in_any_case();
  ++head_;
  threadIdx = next.index;
  std::exchange(current, &next)->fiber->switch_to(*next.fiber);
}

__attribute__((noinline)) void Block::wait_in_any_case() {
  if (checked) checker::thread_waits();
  Fiber& mine = *current->fiber;
  Fiber& next = next_fiber(nullptr);
  if (&next != &mine) mine.switch_to(next);
}

// Once all its threads have had a turn, the block makes way for the others of its gang.
void Block::yield() {
  if (is_scouting()) return;
  run_last(current->id);
  yields_ += gang.size() > 1;
  wait();
}

void Block::stop(cudaError_t fault) {
  gang.fault = fault;
  watched = nullptr;
  in_thread_loop = false;
  current->fiber->switch_to(gang.host);
  abort();  // the fiber is never resumed
}

Tally Block::barrier(bool vote, const void* pc) {
  if (is_scouting()) return {vote, 1};
  current->state = Thread::at_barrier;
  current->waits_at = pc;
  if (checked) checker::comes_to_barrier(pc);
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
    if (threads[id].state == Thread::at_barrier) wake(threads[id]);
  }
}

}  // namespace pop_emulator
