// Hopper's own instructions, each under a name. For files that are compiled for sm_90a.
#pragma once

#include "common/gpu/ptx.cuh"
#include "common/gpu/tensor_map.cuh"

namespace pop::fast {

constexpr int warpgroup_threads = 128;  // four warps that issue a matmul together

// A block's dynamic shared memory as a struct. Swizzled tiles must start at a multiple of 1,024
// bytes, so launch with shared_bytes_for<Shared>.
template <class Shared>
constexpr int shared_bytes_for = sizeof(Shared) + 1024;

template <class Shared>
__device__ inline Shared& aligned_shared() {
  extern __shared__ char dynamic_shared[];
  return *reinterpret_cast<Shared*>(dynamic_shared + (-shared_address(dynamic_shared) & 1023));
}

// [region barrier]
// A barrier in shared memory that counts both threads and bytes. When all of them have arrived, a
// phase is over and the next begins. Arriving and waiting are separate acts.
class Barrier {
 public:
  __device__ void init(int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address()), "r"(arrivals));
  }

  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address()) : "memory");
  }

  // Arrives, and makes the phase last until copies have delivered this many bytes.
  __device__ void arrive_and_expect(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address()),
                 "r"(bytes)
                 : "memory");
  }

  // Waits for the end of phase 0, 2, 4, ... if `parity` is 0, or of phase -1, 1, 3, ... if it is 1.
  __device__ void wait(int parity) {
    asm volatile(
        "{ .reg .pred over;\n"
        "again: mbarrier.try_wait.parity.shared::cta.b64 over, [%0], %1;\n"
        "@!over bra again; }" ::"r"(address()),
        "r"(parity)
        : "memory");
  }
  // [endregion]

  // Arrives at the barrier that lies at this place in another block of the cluster, or in this one.
  __device__ void arrive_in_block(int block) {
    asm volatile(
        "{ .reg .b32 there;\n"
        "mapa.shared::cluster.u32 there, %0, %1;\n"
        "mbarrier.arrive.shared::cluster.b64 _, [there]; }" ::"r"(address()),
        "r"(block)
        : "memory");
  }

  __device__ uint32_t address() const { return shared_address(&state_); }

 private:
  uint64_t state_;
};

// Between init() and the __syncthreads() or sync_cluster() that publishes the barriers.
__device__ inline void fence_barrier_init() {
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

// After ordinary stores to shared memory that the copy engine or the tensor cores read next.
__device__ inline void fence_shared_for_async() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// __syncthreads() for one warpgroup. A block has 16 barriers, and __syncthreads() uses number 0.
__device__ inline void sync_warpgroup(int warpgroup) {
  asm volatile("bar.sync %0, %1;" ::"r"(1 + warpgroup), "n"(warpgroup_threads) : "memory");
}

__device__ inline void sync_cluster() {
  asm volatile("barrier.cluster.arrive;\nbarrier.cluster.wait;" ::: "memory");
}

// The same without waiting for ordinary stores to land, which is enough where only barriers matter.
__device__ inline void meet_cluster() {
  asm volatile("barrier.cluster.arrive.relaxed;\nbarrier.cluster.wait;" ::: "memory");
}

// True in one lane of the warp. After a test of threadIdx the compiler cannot tell that only one is
// left, and wraps every order to the copy engine in a loop over the lanes.
__device__ inline bool elect_one() {
  int elected;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.b32 %0, 1, 0, p; }"
               : "=r"(elected));
  return elected;
}

// One thread asks the copy engine (TMA) for the box whose corner is (row, column). What lies
// outside the matrix arrives as zeros, and the whole box's bytes are counted at the barrier.
__device__ inline void load_box(void* shared, const CUtensorMap& map, int row, int column,
                                Barrier& barrier) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes "
      "[%0], [%1, {%2, %3}], [%4];" ::"r"(shared_address(shared)),
      "l"(&map), "r"(column), "r"(row), "r"(barrier.address())
      : "memory");
}

// The same, delivered to that place and that barrier in each of the cluster's first `blocks`.
__device__ inline void multicast_box(void* shared, const CUtensorMap& map, int row, int column,
                                     Barrier& barrier, int blocks) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
      ".multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;" ::"r"(shared_address(shared)),
      "l"(&map), "r"(column), "r"(row), "r"(barrier.address()),
      "h"(static_cast<uint16_t>((1 << blocks) - 1))
      : "memory");
}

// The same for a plain stretch of memory, in multiples of 16 bytes.
__device__ inline void load_bytes(void* shared, const void* global, int bytes, Barrier& barrier) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
          "r"(shared_address(shared)),
      "l"(global), "r"(bytes), "r"(barrier.address())
      : "memory");
}

// The reverse of load_matrices.
__device__ inline void store_matrices(void* shared_row, uint32_t m0, uint32_t m1, uint32_t m2,
                                      uint32_t m3) {
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(
                   shared_address(shared_row)),
               "r"(m0), "r"(m1), "r"(m2), "r"(m3)
               : "memory");
}

// A wide access to global memory, if the condition holds; a load gives zeros otherwise. Written
// with `if`, each would become a branch, across which the compiler does not interleave work.
__device__ inline uint4 load_if(bool condition, const uint4* from) {
  uint4 bits = {};
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %5, 0; @p ld.global.v4.b32 {%0, %1, %2, %3}, [%4]; }"
               : "+r"(bits.x), "+r"(bits.y), "+r"(bits.z), "+r"(bits.w)
               : "l"(from), "r"(int{condition}));
  return bits;
}
__device__ inline void store_if(bool condition, uint4* to, uint4 bits) {
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %5, 0; @p st.global.v4.b32 [%4], {%0, %1, %2, %3}; }"
               :
               : "r"(bits.x), "r"(bits.y), "r"(bits.z), "r"(bits.w), "l"(to), "r"(int{condition}));
}
__device__ inline void store_if(bool condition, uint2* to, uint2 bits) {
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %3, 0; @p st.global.v2.b32 [%2], {%0, %1}; }"
               :
               : "r"(bits.x), "r"(bits.y), "l"(to), "r"(int{condition}));
}

// The same for data that is not needed again soon: "cs" makes it the first to leave the caches.
__device__ inline uint4 load_streaming_if(bool condition, const uint4* from) {
  uint4 bits = {};
  asm volatile(
      "{ .reg .pred p; setp.ne.b32 p, %5, 0; @p ld.global.cs.v4.b32 {%0, %1, %2, %3}, [%4]; }"
      : "+r"(bits.x), "+r"(bits.y), "+r"(bits.z), "+r"(bits.w)
      : "l"(from), "r"(int{condition}));
  return bits;
}
__device__ inline void store_streaming_if(bool condition, uint4* to, uint4 bits) {
  asm volatile(
      "{ .reg .pred p; setp.ne.b32 p, %5, 0; @p st.global.cs.v4.b32 [%4], {%0, %1, %2, %3}; }"
      :
      : "r"(bits.x), "r"(bits.y), "r"(bits.z), "r"(bits.w), "l"(to), "r"(int{condition}));
}

// Tells wgmma where an operand lies: in boxes as the copy engine leaves them, with swizzled rows of
// 128 bytes. If k runs along those rows, the next 16 of k are 32 bytes on. If k runs down them, the
// next 16 are 16 rows on, and `box_bytes` leads to the box with the next 64 columns.
__device__ inline uint64_t describe_operand(const void* shared, int box_bytes = 16) {
  constexpr uint64_t eight_rows = 1024, swizzle_128_bytes = 1;
  return (shared_address(shared) & 0x3ffff) >> 4 | static_cast<uint64_t>(box_bytes >> 4) << 16 |
         (eight_rows >> 4) << 32 | swizzle_128_bytes << 62;
}

// A warpgroup's matmuls run in the background: begin, issue some, commit them as a group, and
// later wait until at most the newest `pending` groups are unfinished.
__device__ inline void wgmma_begin() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
__device__ inline void wgmma_commit() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}
template <int pending>
__device__ inline void wgmma_wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(pending) : "memory");
}

// The compiler does not know that the sums change until the wait. This, after the wait, keeps it
// from reading them sooner.
template <int count>
__device__ inline void pin_registers(float (&values)[count]) {
#pragma unroll
  for (float& value : values) asm volatile("" : "+f"(value)::"memory");
}

// A warpgroup gives up registers, down to `count` a thread, so that another can take more.
template <int count>
__device__ inline void give_up_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(count));
}
template <int count>
__device__ inline void take_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(count));
}

}  // namespace pop::fast
