// The C functions of cuda_pipeline.h and cuda_awbarrier.h.
#pragma once
#pragma GCC system_header

#include "../groups/support.h"

using __mbarrier_t = uint64_t;
using __mbarrier_token_t = uint64_t;

POP_INLINE uint32_t __mbarrier_maximum_count() { return (1 << 20) - 1; }
POP_INLINE void __mbarrier_init(__mbarrier_t* barrier, uint32_t arrivals) {
  pop_emulator::mbarrier_init(barrier, arrivals);
}
POP_INLINE void __mbarrier_inval(__mbarrier_t* barrier) {
  pop_emulator::mbarrier_invalidate(barrier);
}
POP_INLINE __mbarrier_token_t __mbarrier_arrive(__mbarrier_t* barrier) {
  return pop_emulator::mbarrier_arrive(barrier);
}
POP_INLINE __mbarrier_token_t __mbarrier_arrive_and_drop(__mbarrier_t* barrier) {
  return pop_emulator::mbarrier_arrive(barrier, 1, true);
}
POP_INLINE bool __mbarrier_test_wait_parity(__mbarrier_t* barrier, bool parity) {
  return pop_emulator::mbarrier_test(barrier, parity);
}
POP_INLINE bool __mbarrier_test_wait(__mbarrier_t* barrier, __mbarrier_token_t token) {
  return pop_emulator::mbarrier_test(barrier, token % 2);
}
POP_INLINE bool __mbarrier_try_wait_parity(__mbarrier_t* barrier, bool parity, uint32_t) {
  return pop_emulator::mbarrier_try_wait(barrier, parity);
}
POP_INLINE bool __mbarrier_try_wait(__mbarrier_t* barrier, __mbarrier_token_t token, uint32_t) {
  return pop_emulator::mbarrier_try_wait(barrier, token % 2);
}

POP_INLINE void __pipeline_memcpy_async(void* shared, const void* global, size_t bytes,
                                        size_t zeros = 0) {
  if (bytes != 4 && bytes != 8 && bytes != 16) {
    pop_emulator::misuse("an asynchronous copy of an impossible size", "starts it",
                         "__pipeline_memcpy_async copies 4, 8 or 16 bytes.");
  }
  pop_emulator::copy_async(shared, global, bytes, bytes - zeros);
}
POP_INLINE void __pipeline_commit() { pop_emulator::commit_copies(); }
POP_INLINE void __pipeline_wait_prior(size_t pending) { pop_emulator::wait_for_copies(pending); }
POP_INLINE void __pipeline_arrive_on(__mbarrier_t* barrier) {
  pop_emulator::hand_copies_to(barrier, false);
}
