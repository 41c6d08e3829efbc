// What an SM holds, which the driver knows, and how fast its clock runs under load, which it does
// not.
#include "tools/emulator/calibrate/measure.cuh"

namespace pop::calibrate {
namespace {

__global__ void spin_kernel(int64_t cycles) {
  const int64_t start = clock64();
  while (clock64() - start < cycles) {
  }
}

double attribute(cudaDeviceAttr which) {
  int device = 0, value = 0;
  CUDA_CHECK(cudaGetDevice(&device));
  CUDA_CHECK(cudaDeviceGetAttribute(&value, which, device));
  return value;
}

}  // namespace

// An idle GPU lowers its clock. The runs take half a second together, which wakes it.
double clock_hertz(const Gpu& gpu) {
  constexpr int64_t cycles = 40'000'000;
  return cycles / seconds([&] { spin_kernel<<<gpu.sm_count, block_threads>>>(cycles); }, 25);
}

Figures sm_limits(const Gpu& gpu) {
  const double shared_bytes = attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor);
  // No call gives the size of the storage that L1 and shared memory divide. NVIDIA's tuning guides
  // do: it is the most shared memory, and this much that always stays cache.
  const double always_cache = (gpu.architecture == 75 ? 32 : 28) * 1024;
  return {{"warps", gpu.threads_per_sm / gpu.warp_size},
          {"blocks", attribute(cudaDevAttrMaxBlocksPerMultiprocessor)},
          {"registers", attribute(cudaDevAttrMaxRegistersPerMultiprocessor)},
          {"shared_bytes", shared_bytes},
          {"reserved_shared_bytes", attribute(cudaDevAttrReservedSharedMemoryPerBlock)},
          {"l1_bytes", shared_bytes + always_cache}};
}

}  // namespace pop::calibrate
