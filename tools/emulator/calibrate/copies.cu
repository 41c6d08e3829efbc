// Copies between the host and the GPU: the rate of a long one, and the cost of the shortest.
#include <memory>

#include "tools/emulator/calibrate/measure.cuh"

namespace pop::calibrate {
namespace {

constexpr size_t long_copy = 64 << 20;

double copy_seconds(void* to, const void* from, size_t bytes, int runs) {
  return seconds([&] { CUDA_CHECK(cudaMemcpy(to, from, bytes, cudaMemcpyDefault)); }, runs);
}

double gb_s(void* to, const void* from) {
  return long_copy / copy_seconds(to, from, long_copy, 9) / 1e9;
}

double microseconds(void* to, const void* from) { return 1e6 * copy_seconds(to, from, 4, 200); }

}  // namespace

Figures copy_costs(const Gpu& gpu) {
  std::vector<char> pageable(long_copy, 1);
  void* pinned = nullptr;
  CUDA_CHECK(cudaMallocHost(&pinned, long_copy));
  const std::unique_ptr<void, cudaError_t (*)(void*)> owner(pinned, cudaFreeHost);
  return {{"pinned_to_gpu_gb_s", gb_s(gpu.array, pinned)},
          {"pinned_to_host_gb_s", gb_s(pinned, gpu.array)},
          {"pageable_to_gpu_gb_s", gb_s(gpu.array, pageable.data())},
          {"pageable_to_host_gb_s", gb_s(pageable.data(), gpu.array)},
          {"to_gpu_us", microseconds(gpu.array, pageable.data())},
          {"to_host_us", microseconds(pageable.data(), gpu.array)}};
}

}  // namespace pop::calibrate
