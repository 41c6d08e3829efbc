// What cooperative groups, libcu++ and CUB need of the emulator beyond together.h.
#pragma once

#include <cuda_runtime.h>

namespace pop_emulator {

// For a tile of several warps, or with 0 threads for the whole block.
uint64_t arrive_in_tile(int threads);
void wait_in_tile(int threads, uint64_t phase);
void shuffle_in_tile(void* result, const void* mine, size_t bytes, int threads, int source);

// The first `threads` threads bring `count` keys each. Each key becomes its place in a stable sort.
void rank_in_block(uint64_t* keys, int count, int threads);

uint64_t arrive_in_grid();
void wait_in_grid(uint64_t phase);

// One thread's share of a group's memcpy_async. It lands as the copies of copy_async do.
void copy_share_async(void* to, const void* from, size_t bytes, size_t alignment, size_t rank,
                      size_t threads);

// Is the caller a kernel, and the address anywhere but among its own local variables?
bool is_kernel_access(const volatile void* address);

// Reports that the thread breaks a rule of a group's operation, and ends the kernel.
[[noreturn]] void misuse(const char* title, const char* what, const char* explanation);

POP_INLINE unsigned thread_in_block() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}
POP_INLINE unsigned threads_per_block() { return blockDim.x * blockDim.y * blockDim.z; }
POP_INLINE unsigned lane_in_warp() { return thread_in_block() % warpSize; }
POP_INLINE constexpr unsigned lowest_lanes(unsigned count) {
  return count >= 32 ? ~0u : (1u << count) - 1;
}

template <class T>
POP_INLINE T shuffle_object(WarpOp op, unsigned mask, T value, int operand, int width = warpSize) {
  char* const bytes = reinterpret_cast<char*>(__builtin_addressof(value));
  for (size_t at = 0; at < sizeof(T); at += 8) {
    const size_t size = sizeof(T) - at < 8 ? sizeof(T) - at : 8;
    uint64_t piece = 0;
    __builtin_memcpy(&piece, bytes + at, size);
    piece = warp_operation(op, mask, piece, operand, width);
    __builtin_memcpy(bytes + at, &piece, size);
  }
  return value;
}

}  // namespace pop_emulator
