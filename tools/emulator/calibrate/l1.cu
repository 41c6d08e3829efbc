// How fast an SM serves loads from its own storage: the L1 cache, and shared memory.
#include "tools/emulator/calibrate/measure.cuh"

namespace pop::calibrate {
namespace {

constexpr int loads = 16;        // of each thread in a round
constexpr int tile_items = 640;  // more than the loads of reread() reach with a stride of 1

// Neighbouring lanes read `stride` items apart. Each round starts elsewhere than the one before,
// so that the compiler cannot keep what was loaded.
template <int stride, class Item>
__device__ uint32_t reread(const Item* items, int rounds) {
  uint32_t result = 0;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    const Item* mine = items + threadIdx.x % 32 * stride + round % 4 * 32;
#pragma unroll
    for (int i = 0; i < loads; ++i) result ^= bits_of(mine[i * 32]);
  }
  return result;
}

template <class Item, int stride>
__global__ void cached_kernel(const void* array, int rounds, void* sink) {
  keep(reread<stride>(static_cast<const Item*>(array), rounds), sink);
}

template <class Item>
__global__ void shared_kernel(const void* array, int rounds, void* sink) {
  __shared__ Item tile[tile_items];
  for (int i = threadIdx.x; i < tile_items; i += blockDim.x) {
    tile[i] = static_cast<const Item*>(array)[i];
  }
  __syncthreads();
  keep(reread<1>(tile, rounds), sink);
}

// A request is one load of a whole warp.
double requests_per_cycle(const Gpu& gpu, void (*kernel)(const void*, int, void*)) {
  const int blocks = blocks_to_fill(gpu);
  const double rate = rounds_per_second(
      [&](int rounds) { kernel<<<blocks, block_threads>>>(gpu.array, rounds, gpu.other_array); });
  return gpu.per_cycle(rate * blocks * (block_threads / 32) * loads);
}

}  // namespace

Figures l1_rates(const Gpu& gpu) {
  constexpr int wide = 32 * sizeof(uint4);
  return {{"bytes_per_cycle", wide * requests_per_cycle(gpu, cached_kernel<uint4, 1>)},
          {"requests_per_cycle", requests_per_cycle(gpu, cached_kernel<uint32_t, 1>)},
          {"lines_per_cycle", 32 * requests_per_cycle(gpu, cached_kernel<uint32_t, 32>)},
          {"shared_bytes_per_cycle", wide * requests_per_cycle(gpu, shared_kernel<uint4>)},
          {"shared_requests_per_cycle", requests_per_cycle(gpu, shared_kernel<uint32_t>)}};
}

}  // namespace pop::calibrate
