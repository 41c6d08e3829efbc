// An unchecked block begins as a plain loop over its threads, with no records of them. The loop
// ends early at the first call that has to know the other threads, such as a barrier.
//
// In the optimised pass, the rewriter puts that loop into the kernel itself, around its body.
#pragma once

#include "launch.h"
#include "threads.h"

#ifdef POP_OPTIMISED_PASS
#define POP_IF_OPTIMISED(...) __VA_ARGS__
#else
#define POP_IF_OPTIMISED(...)
#endif

#if defined(POP_OPTIMISED_PASS) || !defined(POP_EMULATED)

namespace pop_emulator {

extern POP_PER_CORE bool in_thread_loop;

// Moves `index` and threadIdx on, if there is another thread.
POP_INLINE bool next_in_thread_loop(uint3& index) {
  if (!in_thread_loop) return false;
  if (__builtin_expect(++index.x < blockDim.x, true)) {
    threadIdx.x = index.x;
    return true;
  }
  index = index.y + 1 < blockDim.y ? uint3{0, index.y + 1, index.z} : uint3{0, 0, index.z + 1};
  if (index.z == blockDim.z) return false;
  threadIdx = index;
  return true;
}

// A thread's own argument. One that cannot be copied as bytes serves only one thread.
template <class T>
using Own = std::conditional_t<has_own_copying<T>, T&, T>;

template <class Body, class... Arguments>
POP_INLINE void loop_over_threads(const Body& body, Arguments&... arguments) {
  uint3 index = threadIdx;
  do {
    body(arguments...);
  } while (!(has_own_copying<Arguments> || ...) && next_in_thread_loop(index));
}

// A thread that walks down a column uses a few bytes of each cache line, and its neighbours use the
// rest. So it lets them catch up while those lines are still in the cache.
POP_INLINE void keep_pace(unsigned& turns) {
  if (__builtin_expect(++turns % 16 == 0, false)) let_others_run();
}

}  // namespace pop_emulator

#endif
