// libcu++'s barrier, latch and semaphores. As on a GPU, a plain barrier of a block in shared memory
// is an mbarrier. All others are made of atomics.
#pragma once
#pragma GCC system_header

#include "atomic.h"
#include "copies.h"

namespace pop_emulator {
struct NoCompletion {
  POP_INLINE void operator()() const {}
};
}  // namespace pop_emulator

namespace cuda {

template <thread_scope Scope, class Completion = pop_emulator::NoCompletion>
class barrier : Completion {
 public:
  using arrival_token = uint64_t;

  barrier() = default;
  POP_INLINE barrier(ptrdiff_t arrivals, Completion completion = {}) : Completion(completion) {
    init(this, arrivals);
  }
  barrier(const barrier&) = delete;

  friend POP_INLINE void init(barrier* self, ptrdiff_t arrivals) {
    if (self->is_mbarrier()) return pop_emulator::mbarrier_init(self, arrivals);
    self->word_ = arrivals * one_expected + arrivals;
  }

  static constexpr ptrdiff_t max() { return (1 << 20) - 1; }

  POP_INLINE arrival_token arrive(ptrdiff_t count = 1) {
    if (is_mbarrier()) return pop_emulator::mbarrier_arrive(this, count);
    const uint64_t old = state().fetch_sub(count);
    if (old % one_expected == static_cast<uint64_t>(count)) {
      Completion::operator()();
      state().fetch_add(one_phase + old % one_phase / one_expected);
    }
    return old / one_phase;
  }

  POP_INLINE void arrive_and_drop() {
    if (is_mbarrier()) return void(pop_emulator::mbarrier_arrive(this, 1, true));
    state().fetch_sub(one_expected);
    arrive();
  }

  POP_INLINE bool try_wait_parity(bool parity) const {
    if (is_mbarrier()) return pop_emulator::mbarrier_try_wait(&word_, parity);
    return state().load() / one_phase % 2 != parity;
  }
  POP_INLINE void wait_parity(bool parity) const {
    while (!try_wait_parity(parity)) continue;
  }
  POP_INLINE bool try_wait(arrival_token token) const { return try_wait_parity(token % 2); }
  POP_INLINE void wait(arrival_token&& token) const { wait_parity(token % 2); }
  POP_INLINE void arrive_and_wait() { wait(arrive()); }

  // The emulator has no time. These give up when nothing else can happen.
#define POP_TIMED(name, Phase, untimed)                  \
  template <class Time>                                  \
  POP_INLINE bool name(Phase phase, const Time&) const { \
    return untimed(phase);                               \
  }
  POP_TIMED(try_wait_for, arrival_token, try_wait)
  POP_TIMED(try_wait_until, arrival_token, try_wait)
  POP_TIMED(try_wait_parity_for, bool, try_wait_parity)
  POP_TIMED(try_wait_parity_until, bool, try_wait_parity)
#undef POP_TIMED

  // The present phase ends only after the thread's copies. Only an mbarrier can wait for them.
  POP_INLINE void include_copies() {
    if (is_mbarrier()) return pop_emulator::hand_copies_to(this, false);
    pop_emulator::commit_copies();
    pop_emulator::wait_for_copies(0);
  }

 private:
  // From its lowest bits: the arrivals that are missing, those of a whole phase, and the phase.
  static constexpr uint64_t one_expected = 1 << 24, one_phase = one_expected << 24;

  POP_INLINE atomic_ref<uint64_t, Scope> state() const {
    return atomic_ref<uint64_t, Scope>(word_);
  }
  POP_INLINE bool is_mbarrier() const {
    return Scope == thread_scope_block && std::is_same_v<Completion, pop_emulator::NoCompletion> &&
           pop_emulator::is_shared(this);
  }

  mutable uint64_t word_;
};

template <class Group, class Size, thread_scope Scope, class Completion>
POP_INLINE void memcpy_async(const Group& group, void* to, const void* from, Size bytes,
                             barrier<Scope, Completion>& done) {
  pop_emulator::copy_as_group(group, to, from, bytes);
  done.include_copies();
}

template <class Size, thread_scope Scope, class Completion>
POP_INLINE void memcpy_async(void* to, const void* from, Size bytes,
                             barrier<Scope, Completion>& done) {
  cuda::memcpy_async(pop_emulator::OneThread(), to, from, bytes, done);
}

namespace device {

using block_barrier = barrier<thread_scope_block>;

POP_INLINE uint64_t* barrier_native_handle(block_barrier& barrier) {
  return reinterpret_cast<uint64_t*>(&barrier);
}

POP_INLINE void barrier_expect_tx(block_barrier& barrier, ptrdiff_t bytes) {
  pop_emulator::mbarrier_expect(&barrier, bytes);
}

POP_INLINE uint64_t barrier_arrive_tx(block_barrier& barrier, ptrdiff_t count, ptrdiff_t bytes) {
  barrier_expect_tx(barrier, bytes);
  return barrier.arrive(count);
}

}  // namespace device

template <thread_scope Scope>
class latch {
 public:
  POP_INLINE constexpr latch(ptrdiff_t count) : missing_(count) {}
  static constexpr ptrdiff_t max() { return PTRDIFF_MAX; }

  POP_INLINE void count_down(ptrdiff_t count = 1) { missing_.fetch_sub(count); }
  POP_INLINE bool try_wait() const { return missing_.load() == 0; }
  POP_INLINE void wait() const {
    while (!try_wait()) continue;
  }
  POP_INLINE void arrive_and_wait(ptrdiff_t count = 1) {
    count_down(count);
    wait();
  }

 private:
  atomic<ptrdiff_t, Scope> missing_;
};

template <thread_scope Scope, ptrdiff_t Most = INT_MAX>
class counting_semaphore {
 public:
  POP_INLINE constexpr counting_semaphore(ptrdiff_t count = 0) : free_(count) {}
  static constexpr ptrdiff_t max() { return Most; }

  POP_INLINE void release(ptrdiff_t count = 1) { free_.fetch_add(count); }
  POP_INLINE bool try_acquire() {
    int seen = free_.load();
    while (seen > 0 && !free_.compare_exchange_weak(seen, seen - 1, memory_order_acquire)) continue;
    return seen > 0;
  }
  POP_INLINE void acquire() {
    while (!try_acquire()) continue;
  }

  template <class Time>
  POP_INLINE bool try_acquire_for(const Time&) {
    for (int attempt = 0; attempt < 1024; ++attempt) {
      if (try_acquire()) return true;
    }
    return false;
  }
  template <class Time>
  POP_INLINE bool try_acquire_until(const Time& time) {
    return try_acquire_for(time);
  }

 private:
  atomic<int, Scope> free_;
};

template <thread_scope Scope>
using binary_semaphore = counting_semaphore<Scope, 1>;

namespace std {

template <class Completion = pop_emulator::NoCompletion>
using barrier = cuda::barrier<thread_scope_system, Completion>;
using latch = cuda::latch<thread_scope_system>;
template <ptrdiff_t Most = INT_MAX>
using counting_semaphore = cuda::counting_semaphore<thread_scope_system, Most>;
using binary_semaphore = counting_semaphore<1>;

}  // namespace std
}  // namespace cuda
