// The rate of atomicAdd, counted for each lane, by how its addresses lie.
#include "tools/emulator/calibrate/measure.cuh"

namespace pop::calibrate {
namespace {

enum class Spread { same_address, same_line, coalesced, scattered };

constexpr uint32_t counters = 1 << 17;  // they fit in any L2 cache

// Floats, because nvcc merges a warp's additions of integers to one address into a single atomic.
template <Spread spread>
__global__ void global_kernel(float* sums, int rounds) {
  for (int round = 0; round < rounds; ++round) {
    const uint32_t i = (round * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;
    if constexpr (spread == Spread::same_address) atomicAdd(&sums[0], 1);
    if constexpr (spread == Spread::same_line) atomicAdd(&sums[i % 32], 1);
    if constexpr (spread == Spread::coalesced) atomicAdd(&sums[i % counters], 1);
    if constexpr (spread == Spread::scattered) atomicAdd(&sums[scatter(i, counters)], 1);
  }
}

template <Spread spread>
double global_per_ns(const Gpu& gpu) {
  const int blocks = blocks_to_fill(gpu);
  CUDA_CHECK(cudaMemset(gpu.array, 0, counters * sizeof(float)));
  const double rate = rounds_per_second([&](int rounds) {
    global_kernel<spread><<<blocks, block_threads>>>(static_cast<float*>(gpu.array), rounds);
  });
  return rate * blocks * block_threads / 1e9;
}

// Each `sharing` neighbouring threads add to one sum. That and the addend are arguments, so that
// the compiler can merge nothing.
template <class Number>
__global__ void shared_kernel(int sharing, Number addend, int rounds, void* sink) {
  __shared__ Number sums[block_threads];
  sums[threadIdx.x] = 0;
  __syncthreads();
  Number* mine = &sums[threadIdx.x / sharing];
  for (int round = 0; round < rounds; ++round) atomicAdd(mine, addend);
  __syncthreads();
  keep(bits_of(sums[threadIdx.x]), sink);
}

template <class Number>
double shared_per_cycle(const Gpu& gpu, int sharing) {
  const int blocks = blocks_to_fill(gpu);
  const double rate = rounds_per_second([&](int rounds) {
    shared_kernel<Number><<<blocks, block_threads>>>(sharing, 3, rounds, gpu.other_array);
  });
  return gpu.per_cycle(rate * blocks * block_threads);
}

}  // namespace

Figures global_atomic_rates(const Gpu& gpu) {
  return {{"same_address", global_per_ns<Spread::same_address>(gpu)},
          {"same_line", global_per_ns<Spread::same_line>(gpu)},
          {"coalesced", global_per_ns<Spread::coalesced>(gpu)},
          {"scattered", global_per_ns<Spread::scattered>(gpu)}};
}

Figures shared_atomic_rates(const Gpu& gpu) {
  return {{"integer", shared_per_cycle<uint32_t>(gpu, 1)},
          {"integer_same_address", shared_per_cycle<uint32_t>(gpu, block_threads)},
          {"float", shared_per_cycle<float>(gpu, 1)},
          {"float_same_address", shared_per_cycle<float>(gpu, block_threads)}};
}

}  // namespace pop::calibrate
