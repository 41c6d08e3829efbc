// The bandwidth of DRAM and of the L2 cache. The same kernels measure both: over a long array, and
// over and over a short one. __ldcg() reads past the L1 cache.
#include "tools/emulator/calibrate/measure.cuh"

namespace pop::calibrate {
namespace {

// A block takes one chunk of the array, and each thread has four accesses under way at once.
constexpr int in_flight = 4, chunk_accesses = in_flight * block_threads;
constexpr int chunk_bytes = chunk_accesses * sizeof(uint4), sector_bytes = 32;

enum class Access { read, write, copy, scattered_read, scattered_write };

template <Access access>
__global__ void access_kernel(uint4* __restrict__ array, uint4* __restrict__ other, int chunks) {
  const uint32_t sectors = chunks * (chunk_bytes / sector_bytes);
  uint32_t* words = reinterpret_cast<uint32_t*>(array);
  uint32_t result = 0;
#pragma unroll
  for (int i = 0; i < in_flight; ++i) {
    const uint32_t within = i * block_threads + threadIdx.x;
    const uint32_t next = blockIdx.x % chunks * chunk_accesses + within;
    const uint32_t anywhere = scatter(blockIdx.x * chunk_accesses + within, sectors) * 8;
    if constexpr (access == Access::read) result ^= bits_of(__ldcg(&array[next]));
    if constexpr (access == Access::write) array[next] = {next, anywhere, within, blockIdx.x};
    if constexpr (access == Access::copy) other[next] = array[next];
    if constexpr (access == Access::scattered_read) result ^= __ldcg(&words[anywhere]);
    if constexpr (access == Access::scattered_write) words[anywhere] = next;
  }
  keep(result, other);
}

// A scattered access uses 4 bytes, and counts as the whole sector that it moves.
template <Access access>
double gb_s(const Gpu& gpu, int64_t bytes) {
  const int chunks = bytes / chunk_bytes;
  const int bytes_each = access == Access::read || access == Access::write ? 16 : 32;
  const double rate = rounds_per_second([&](int rounds) {
    access_kernel<access><<<rounds * chunks, block_threads>>>(
        static_cast<uint4*>(gpu.array), static_cast<uint4*>(gpu.other_array), chunks);
  });
  return rate * chunks * chunk_accesses * bytes_each / 1e9;
}

// The longest array that is read nearer to the speed of L2 than to that of DRAM. Where L2 has two
// halves, each keeps a copy of what its SMs read, so this is well below the size of the cache.
int64_t resident_bytes(const Gpu& gpu, double l2_gb_s) {
  const double halfway = (l2_gb_s + gb_s<Access::read>(gpu, array_bytes)) / 2;
  const int64_t step = gpu.l2_bytes / 16;
  int64_t bytes = 4 * step;
  while (bytes < gpu.l2_bytes && gb_s<Access::read>(gpu, bytes + step) > halfway) bytes += step;
  return bytes;
}

constexpr int lone_threads = 1024, lone_loads = 16;

// Rounds take turns on two stretches of the array, so that the compiler cannot keep what it loaded.
__global__ void lone_block_kernel(const uint4* array, int rounds, void* sink) {
  uint32_t result = 0;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    const uint4* mine = array + round % 2 * lone_threads * lone_loads + threadIdx.x;
#pragma unroll
    for (int i = 0; i < lone_loads; ++i) result ^= bits_of(__ldcg(&mine[i * lone_threads]));
  }
  keep(result, sink);
}

double one_sm_bytes_per_cycle(const Gpu& gpu) {
  const double rate = rounds_per_second([&](int rounds) {
    lone_block_kernel<<<1, lone_threads>>>(static_cast<uint4*>(gpu.array), rounds, gpu.other_array);
  });
  return rate * lone_threads * lone_loads * sizeof(uint4) / gpu.hertz;
}

}  // namespace

Figures dram_rates(const Gpu& gpu) {
  const double write = gb_s<Access::write>(gpu, array_bytes);  // first: the reads need numbers
  return {{"bytes", gpu.memory_bytes},
          {"read_gb_s", gb_s<Access::read>(gpu, array_bytes)},
          {"write_gb_s", write},
          {"copy_gb_s", gb_s<Access::copy>(gpu, array_bytes)},
          {"scattered_read_gb_s", gb_s<Access::scattered_read>(gpu, array_bytes)},
          {"scattered_write_gb_s", gb_s<Access::scattered_write>(gpu, array_bytes)}};
}

Figures l2_rates(const Gpu& gpu) {
  const int64_t bytes = gpu.l2_bytes / 4;
  const double read = gb_s<Access::read>(gpu, bytes);
  return {{"bytes", gpu.l2_bytes},
          {"resident_bytes", resident_bytes(gpu, read)},
          {"read_gb_s", read},
          {"write_gb_s", gb_s<Access::write>(gpu, bytes)},
          {"scattered_read_gb_s", gb_s<Access::scattered_read>(gpu, bytes)},
          {"scattered_write_gb_s", gb_s<Access::scattered_write>(gpu, bytes)},
          {"one_sm_bytes_per_cycle", one_sm_bytes_per_cycle(gpu)}};
}

}  // namespace pop::calibrate
