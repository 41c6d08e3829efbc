// Latencies. One warp runs a chain in which each step needs the result of the step before, so
// nothing hides the wait.
#include "tools/emulator/calibrate/instructions.cuh"
#include "tools/emulator/calibrate/mma.cuh"

namespace pop::calibrate {
namespace {

template <class Instruction>
double instruction_cycles(const Gpu& gpu) {
  return gpu.hertz / steps_per_second<Instruction, 1>(gpu, 1, 32);
}

// A cache line that holds the address of another.
struct alignas(128) Link {
  const Link* next;
};

// With a power of two for `count`, this rule visits every link before it repeats, in an order that
// no prefetcher guesses.
__global__ void link_kernel(Link* links, uint32_t count, const Link** position) {
  const uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) links[i].next = &links[(i * 1664525 + 1013904223) % count];
  if (i == 0) *position = links;
}

// Goes on from where the last launch stopped, since the links before that are in the caches.
template <bool through_l1>
__global__ void chase_kernel(const Link** position, int rounds) {
  auto address = reinterpret_cast<unsigned long long>(*position);
  for (int i = 0; i < rounds * steps_in_round; ++i) {
    const auto* link = reinterpret_cast<const unsigned long long*>(address);
    address = through_l1 ? __ldca(link) : __ldcg(link);
  }
  *position = reinterpret_cast<const Link*>(address);
}

template <bool through_l1>
double load_cycles(const Gpu& gpu, int64_t bytes) {
  const uint32_t count = bytes / sizeof(Link);
  const auto position = static_cast<const Link**>(gpu.other_array);
  link_kernel<<<blocks_for(count, block_threads), block_threads>>>(static_cast<Link*>(gpu.array),
                                                                   count, position);
  const double rate =
      rounds_per_second([&](int rounds) { chase_kernel<through_l1><<<1, 1>>>(position, rounds); });
  return gpu.hertz / (rate * steps_in_round);
}

__global__ void shared_chase_kernel(int rounds, void* sink) {
  __shared__ uint32_t next[32];  // in bytes, so that a step is a load and nothing else
  next[threadIdx.x] = (threadIdx.x + 1) % 32 * sizeof(uint32_t);
  __syncthreads();
  uint32_t offset = next[threadIdx.x];
  for (int i = 0; i < rounds * steps_in_round; ++i) {
    offset = *reinterpret_cast<uint32_t*>(reinterpret_cast<char*>(next) + offset);
  }
  keep(offset, sink);
}

double shared_cycles(const Gpu& gpu) {
  const double rate = rounds_per_second(
      [&](int rounds) { shared_chase_kernel<<<1, 32>>>(rounds, gpu.other_array); });
  return gpu.hertz / (rate * steps_in_round);
}

__global__ void barrier_kernel(int rounds) {
#pragma unroll 32
  for (int i = 0; i < rounds * steps_in_round; ++i) __syncthreads();
}

double barrier_cycles(const Gpu& gpu, int warps) {
  const double rate =
      rounds_per_second([&](int rounds) { barrier_kernel<<<1, warps * 32>>>(rounds); });
  return gpu.hertz / (rate * steps_in_round);
}

}  // namespace

Figures latencies(const Gpu& gpu) {
  const double of_2_warps = barrier_cycles(gpu, 2), of_32_warps = barrier_cycles(gpu, 32);
  const double per_warp = (of_32_warps - of_2_warps) / 30;
  return {{"fp32", instruction_cycles<MultiplyAdd<float>>(gpu)},
          {"fp64", instruction_cycles<MultiplyAdd<double>>(gpu)},
          {"special", instruction_cycles<Exponential>(gpu)},
          {"shuffle", instruction_cycles<Shuffle>(gpu)},
          {"mma", gpu.hertz / mmas_per_second<Input::fp16, 1>(gpu, 1, 32)},
          {"shared", shared_cycles(gpu)},
          {"l1", load_cycles<true>(gpu, 8 << 10)},
          {"l2", load_cycles<false>(gpu, 256 << 10)},
          {"dram", load_cycles<false>(gpu, array_bytes)},
          {"barrier", of_2_warps - 2 * per_warp},
          {"barrier_per_warp", per_warp}};
}

}  // namespace pop::calibrate
