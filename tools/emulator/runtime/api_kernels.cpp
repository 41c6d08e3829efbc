// The runtime's calls about a kernel's attributes, and about how many of its blocks fit at once.
// The emulator cannot know a kernel's registers, or its shared arrays before it has run, so neither
// counts here as it does on a GPU.
#include <algorithm>

#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/checker/findings.hpp"
#include "tools/emulator/checker/session.hpp"
#include "tools/emulator/checker/source_lines.hpp"
#include "tools/emulator/runtime/predictor.hpp"
#include "tools/emulator/runtime/tasks.hpp"

using namespace pop_emulator;

namespace {

size_t reserved_shared_bytes() { return model().shared_per_sm - model().shared_per_block; }

// A program may be finding the limit by trying, so this is no fault.
cudaError_t refuse_shared(int bytes) {
  if (const char* advice = architecture_with_shared(bytes); *advice && checker::present) {
    give_warning(source_line(call_stack()), words("A block of this GPU cannot have ", bytes,
                                                  " bytes of shared memory.", advice));
  }
  return cudaErrorInvalidValue;
}

}  // namespace

cudaError_t cudaFuncSetAttribute(KernelAddress kernel, cudaFuncAttribute attribute, int value) {
  return api_call([&] {
    if (!kernel.address) return cudaErrorInvalidDeviceFunction;
    KernelSettings& settings = gpu().kernels[kernel.address];
    dim3& cluster = settings.cluster;
    const auto require = [&](unsigned& side) {
      if (value < 0) return cudaErrorInvalidValue;
      if (value > 0 && !cluster.x) cluster = dim3();
      if (value > 0) side = value;
      return cudaSuccess;
    };
    switch (attribute) {
      case cudaFuncAttributeMaxDynamicSharedMemorySize:
        if (static_cast<size_t>(value) > model().shared_per_block) return refuse_shared(value);
        settings.shared_limit = value;
        return cudaSuccess;
      case cudaFuncAttributePreferredSharedMemoryCarveout:
        if (value < -1 || value > 100) return cudaErrorInvalidValue;
        settings.carveout = value;
        return cudaSuccess;
      case cudaFuncAttributeRequiredClusterWidth: return require(cluster.x);
      case cudaFuncAttributeRequiredClusterHeight: return require(cluster.y);
      case cudaFuncAttributeRequiredClusterDepth: return require(cluster.z);
      case cudaFuncAttributeNonPortableClusterSizeAllowed:
        settings.large_clusters = value;
        return cudaSuccess;
      case cudaFuncAttributeClusterSchedulingPolicyPreference: return cudaSuccess;
      default: return cudaErrorInvalidValue;
    }
  });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, KernelAddress kernel) {
  return api_call([&] {
    if (!kernel.address) return cudaErrorInvalidDeviceFunction;
    const KernelSettings& settings = gpu().kernels[kernel.address];
    cudaFuncAttributes a{};
    a.maxThreadsPerBlock = most_threads_per_block;
    a.numRegs = 32;  // the most that never limit occupancy
    a.ptxVersion = a.binaryVersion = model().architecture;
    a.maxDynamicSharedSizeBytes =
        static_cast<int>(settings.shared_limit ? settings.shared_limit : default_shared_bytes);
    a.preferredShmemCarveout = settings.carveout;
    a.requiredClusterWidth = static_cast<int>(settings.cluster.x);
    a.requiredClusterHeight = static_cast<int>(settings.cluster.y);
    a.requiredClusterDepth = static_cast<int>(settings.cluster.z);
    a.nonPortableClusterSizeAllowed = settings.large_clusters;
    return answer(attributes, a);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, KernelAddress kernel,
                                                          int threads, size_t shared_bytes,
                                                          unsigned) {
  if (threads <= 0) return remember_error(cudaErrorInvalidValue);
  if (threads > most_threads_per_block) return answer(blocks, 0);
  if (predictor) {
    return answer(blocks, predictor->blocks_per_sm(kernel.address, threads, shared_bytes));
  }
  const int by_threads = model().threads_per_sm / warpSize / ((threads - 1) / warpSize + 1);
  const size_t each = std::max<size_t>(shared_bytes + reserved_shared_bytes(), 1);
  const int by_memory = static_cast<int>(model().shared_per_sm / each);
  return answer(blocks, std::min({by_threads, by_memory, model().blocks_per_sm}));
}

cudaError_t cudaOccupancyMaxPotentialBlockSize(int* blocks, int* threads, KernelAddress kernel,
                                               size_t shared_bytes, int most_threads, unsigned) {
  if (!blocks || !threads) return remember_error(cudaErrorInvalidValue);
  return cudaOccupancyMaxPotentialBlockSizeVariableSMem(
      blocks, threads, kernel, [&](int) { return shared_bytes; }, most_threads);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* shared_bytes, KernelAddress kernel,
                                                      int blocks, int threads) {
  return api_call([&] {
    int most = 0;
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&most, kernel, threads, 0);
    if (blocks <= 0 || blocks > most) return cudaErrorInvalidValue;
    const size_t share = model().shared_per_sm / blocks - reserved_shared_bytes();
    return answer(shared_bytes, std::min(share, shared_limit({nullptr, kernel.address})));
  });
}
