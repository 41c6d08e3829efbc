// cuda::ptx, for barriers, fences and bulk copies, and the TMA calls of <cuda/barrier>. The tags
// that choose a scope or a space make no difference here: a pointer says where it points.
#pragma once
#pragma GCC system_header

#include "../bulk_copies.h"
#include "barrier.h"

namespace cuda::ptx {

struct Tag {};
#define POP_TAG(name)       \
  struct name##_t : Tag {}; \
  constexpr name##_t name{};
POP_TAG(sem_acq_rel)
POP_TAG(sem_acquire)
POP_TAG(sem_relaxed)
POP_TAG(sem_release)
POP_TAG(sem_sc)
POP_TAG(scope_cta)
POP_TAG(scope_cluster)
POP_TAG(scope_gpu)
POP_TAG(scope_sys)
POP_TAG(space_global)
POP_TAG(space_cluster)
POP_TAG(space_shared)
#undef POP_TAG

template <int N>
using n32_t = std::integral_constant<int, N>;

POP_INLINE void mbarrier_init(uint64_t* barrier, uint32_t arrivals) {
  pop_emulator::mbarrier_init(barrier, arrivals);
}
POP_INLINE void mbarrier_inval(uint64_t* barrier) { pop_emulator::mbarrier_invalidate(barrier); }
POP_INLINE uint64_t mbarrier_arrive(uint64_t* barrier, uint32_t count = 1) {
  return pop_emulator::mbarrier_arrive(barrier, count);
}
POP_INLINE uint64_t mbarrier_arrive(Tag, Tag, Tag, uint64_t* barrier, uint32_t count = 1) {
  return mbarrier_arrive(barrier, count);
}
POP_INLINE uint64_t mbarrier_arrive_no_complete(uint64_t* barrier, uint32_t count) {
  return mbarrier_arrive(barrier, count);
}
POP_INLINE void mbarrier_expect_tx(Tag, Tag, Tag, uint64_t* barrier, uint32_t bytes) {
  pop_emulator::mbarrier_expect(barrier, bytes);
}
POP_INLINE uint64_t mbarrier_arrive_expect_tx(Tag, Tag, Tag, uint64_t* barrier, uint32_t bytes) {
  pop_emulator::mbarrier_expect(barrier, bytes);
  return mbarrier_arrive(barrier);
}

// The last argument says for how long it may wait.
#define POP_WAIT(name, function)                                                    \
  POP_INLINE bool name(uint64_t* barrier, uint64_t phase, uint32_t = 0) {           \
    return pop_emulator::function(barrier, phase % 2);                              \
  }                                                                                 \
  POP_INLINE bool name(Tag, Tag, uint64_t* barrier, uint64_t phase, uint32_t = 0) { \
    return name(barrier, phase);                                                    \
  }
POP_WAIT(mbarrier_test_wait, mbarrier_test)
POP_WAIT(mbarrier_test_wait_parity, mbarrier_test)
POP_WAIT(mbarrier_try_wait, mbarrier_try_wait)
POP_WAIT(mbarrier_try_wait_parity, mbarrier_try_wait)
#undef POP_WAIT

POP_INLINE void cp_async_mbarrier_arrive(uint64_t* barrier) {
  pop_emulator::hand_copies_to(barrier, false);
}
POP_INLINE void cp_async_mbarrier_arrive_noinc(uint64_t* barrier) {
  pop_emulator::hand_copies_to(barrier, true);
}

POP_INLINE void barrier_cluster_arrive(sem_release_t = {}) {
  pop_emulator::arrive_at_cluster_barrier(true);
}
POP_INLINE void barrier_cluster_arrive(sem_relaxed_t) {
  pop_emulator::arrive_at_cluster_barrier(false);
}
POP_INLINE void barrier_cluster_wait(sem_acquire_t = {}) {
  pop_emulator::wait_at_cluster_barrier();
}
POP_INLINE uint32_t getctarank(space_cluster_t, const void* shared) {
  return pop_emulator::owner_of_shared(shared);
}

POP_INLINE void fence(Tag, scope_cta_t) { __threadfence_block(); }
POP_INLINE void fence(Tag, Tag) { __threadfence(); }
POP_INLINE void fence_mbarrier_init(sem_release_t, scope_cluster_t) { __threadfence(); }
POP_INLINE void fence_proxy_async(Tag = {}) { pop_emulator::fence_async_proxy(); }
POP_INLINE void fence_proxy_async(space_global_t) {}

POP_INLINE void cp_async_bulk(Tag, Tag, void* to, const void* from, uint32_t bytes,
                              uint64_t* barrier, uint16_t blocks = 0) {
  pop_emulator::copy_bulk_to_shared(to, from, bytes, barrier, blocks);
}
POP_INLINE void cp_async_bulk(space_global_t, space_shared_t, void* to, const void* from,
                              uint32_t bytes) {
  pop_emulator::copy_bulk_to_global(to, from, bytes);
}

template <int Rank>
POP_INLINE void cp_async_bulk_tensor(Tag, space_global_t, void* to, const void* map,
                                     const int32_t (&corner)[Rank], uint64_t* barrier,
                                     uint16_t blocks = 0) {
  pop_emulator::copy_box_to_shared(to, static_cast<const CUtensorMap*>(map), Rank, corner, barrier,
                                   blocks);
}
template <int Rank>
POP_INLINE void cp_async_bulk_tensor(space_global_t, space_shared_t, const void* map,
                                     const int32_t (&corner)[Rank], const void* from) {
  pop_emulator::copy_box_to_global(static_cast<const CUtensorMap*>(map), Rank, corner, from);
}

POP_INLINE void cp_async_bulk_commit_group() { pop_emulator::commit_bulk_copies(); }
template <int Pending>
POP_INLINE void cp_async_bulk_wait_group(n32_t<Pending>) {
  pop_emulator::wait_for_bulk_copies(Pending, false);
}
template <int Pending>
POP_INLINE void cp_async_bulk_wait_group_read(n32_t<Pending>) {
  pop_emulator::wait_for_bulk_copies(Pending, true);
}

#define POP_REGISTER(name, value) \
  POP_INLINE uint32_t get_sreg_##name() { return value; }
#define POP_REGISTERS(name, triple) \
  POP_REGISTER(name##_x, triple.x) POP_REGISTER(name##_y, triple.y) POP_REGISTER(name##_z, triple.z)
POP_REGISTERS(tid, threadIdx)
POP_REGISTERS(ntid, blockDim)
POP_REGISTERS(ctaid, blockIdx)
POP_REGISTERS(nctaid, gridDim)
POP_REGISTERS(cluster_nctaid, pop_emulator::cluster_size())
POP_REGISTER(cluster_ctarank, pop_emulator::rank_in_cluster())
POP_REGISTER(laneid, pop_emulator::lane_in_warp())
POP_REGISTER(warpid, pop_emulator::thread_in_block() / warpSize)
POP_REGISTER(lanemask_eq, 1u << get_sreg_laneid())
POP_REGISTER(lanemask_lt, get_sreg_lanemask_eq() - 1)
POP_REGISTER(lanemask_le, 2 * get_sreg_lanemask_eq() - 1)
POP_REGISTER(lanemask_gt, ~get_sreg_lanemask_le())
POP_REGISTER(lanemask_ge, ~get_sreg_lanemask_lt())
#undef POP_REGISTERS
#undef POP_REGISTER

POP_INLINE bool elect_sync(uint32_t lanes) {
  return get_sreg_laneid() == static_cast<uint32_t>(__builtin_ctz(__ballot_sync(lanes, 1)));
}

}  // namespace cuda::ptx

namespace cuda::device {

template <size_t Alignment>
POP_INLINE void memcpy_async_tx(void* to, const void* from, aligned_size_t<Alignment> bytes,
                                block_barrier& barrier) {
  pop_emulator::copy_bulk_to_shared(to, from, bytes, &barrier);
}

namespace experimental {

POP_INLINE void fence_proxy_async_shared_cta() { pop_emulator::fence_async_proxy(); }
POP_INLINE void cp_async_bulk_commit_group() { pop_emulator::commit_bulk_copies(); }
template <int Pending>
POP_INLINE void cp_async_bulk_wait_group_read() {
  pop_emulator::wait_for_bulk_copies(Pending, true);
}

POP_INLINE void cp_async_bulk_global_to_shared(void* to, const void* from, uint32_t bytes,
                                               block_barrier& barrier) {
  pop_emulator::copy_bulk_to_shared(to, from, bytes, &barrier);
}
POP_INLINE void cp_async_bulk_shared_to_global(void* to, const void* from, uint32_t bytes) {
  pop_emulator::copy_bulk_to_global(to, from, bytes);
}

#define POP_LIST(...) __VA_ARGS__
#define POP_BOXES(rank, parameters, ...)                                               \
  POP_INLINE void cp_async_bulk_tensor_##rank##d_global_to_shared(                     \
      void* to, const CUtensorMap* map, POP_LIST parameters, block_barrier& barrier) { \
    const int corner[] = {__VA_ARGS__};                                                \
    pop_emulator::copy_box_to_shared(to, map, rank, corner, &barrier);                 \
  }                                                                                    \
  POP_INLINE void cp_async_bulk_tensor_##rank##d_shared_to_global(                     \
      const CUtensorMap* map, POP_LIST parameters, const void* from) {                 \
    const int corner[] = {__VA_ARGS__};                                                \
    pop_emulator::copy_box_to_global(map, rank, corner, from);                         \
  }
POP_BOXES(1, (int a), a)
POP_BOXES(2, (int a, int b), a, b)
POP_BOXES(3, (int a, int b, int c), a, b, c)
POP_BOXES(4, (int a, int b, int c, int d), a, b, c, d)
POP_BOXES(5, (int a, int b, int c, int d, int e), a, b, c, d, e)
#undef POP_BOXES
#undef POP_LIST

}  // namespace experimental
}  // namespace cuda::device
