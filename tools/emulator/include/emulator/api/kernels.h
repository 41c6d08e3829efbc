// Launches without chevrons, the attributes of kernels, and occupancy.
#pragma once

#include "../launch.h"
#include "device.h"

enum cudaFuncAttribute {
  cudaFuncAttributeMaxDynamicSharedMemorySize = 8,
  cudaFuncAttributePreferredSharedMemoryCarveout,
  cudaFuncAttributeClusterDimMustBeSet,
  cudaFuncAttributeRequiredClusterWidth,
  cudaFuncAttributeRequiredClusterHeight,
  cudaFuncAttributeRequiredClusterDepth,
  cudaFuncAttributeNonPortableClusterSizeAllowed,
  cudaFuncAttributeClusterSchedulingPolicyPreference
};

enum cudaSharedCarveout {
  cudaSharedmemCarveoutDefault = -1,
  cudaSharedmemCarveoutMaxL1,
  cudaSharedmemCarveoutMaxShared = 100
};

struct cudaFuncAttributes {
  size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
  int maxThreadsPerBlock, numRegs, ptxVersion, binaryVersion, cacheModeCA;
  int maxDynamicSharedSizeBytes, preferredShmemCarveout;
  int clusterDimMustBeSet, requiredClusterWidth, requiredClusterHeight, requiredClusterDepth;
  int clusterSchedulingPolicyPreference, nonPortableClusterSizeAllowed;
};

struct cudaLaunchAttribute {
  cudaLaunchAttributeID id;
  char pad[4];
  cudaLaunchAttributeValue val;
};

struct cudaLaunchConfig_t {
  dim3 gridDim, blockDim;
  size_t dynamicSmemBytes;
  cudaStream_t stream;
  cudaLaunchAttribute* attrs;
  unsigned numAttrs;
};

constexpr unsigned cudaOccupancyDefault = 0, cudaOccupancyDisableCachingOverride = 1;

namespace pop_emulator {

// A kernel that is called with an array of void* needs its signature, which its address does not
// tell. So the rewriter turns (void*)x into (void*)(AnyAddress)x, and that takes a note of it.
void note_signature(const Launch& launch);

template <class... Parameters>
const void* noted(void (*function)(Parameters...)) {
  if constexpr ((std::is_copy_constructible_v<Parameters> && ...)) {
    using Closure = decltype(bind_arguments(std::declval<Argument<Parameters>>()...));
    Launch launch{nullptr, reinterpret_cast<const void*>(function)};
    launch.run_thread = run_closure<0, Closure>;
    launch.argument_bytes = sizeof(Closure);
    launch.parameters = parameter_list<Parameters...>;
    note_signature(launch);
  }
  return reinterpret_cast<const void*>(function);
}

struct AnyAddress {
  const void* address;

  template <class... Parameters>
  POP_INLINE AnyAddress(void (*function)(Parameters...)) : address(noted(function)) {}
  template <class T>
  POP_INLINE constexpr AnyAddress(T&& other) : address((const void*)other) {}
  POP_INLINE constexpr operator void*() const { return const_cast<void*>(address); }
};

// The parameter of a call that takes a kernel by its name or by its address.
struct KernelAddress {
  const void* address;

  template <class Result, class... Parameters>
  KernelAddress(Result (*function)(Parameters...)) : address((const void*)function) {}
  KernelAddress(const void* address) : address(address) {}
};

}  // namespace pop_emulator

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel,
                                void** arguments);
cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes = 0, cudaStream_t stream = nullptr);
cudaError_t cudaLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                        size_t shared_bytes = 0, cudaStream_t stream = nullptr);

#define POP_BY_NAME(name)                                                                   \
  template <class... Parameters>                                                            \
  POP_INLINE cudaError_t name(void (*kernel)(Parameters...), dim3 grid, dim3 block,         \
                              void** arguments, size_t shared_bytes = 0,                    \
                              cudaStream_t stream = nullptr) {                              \
    return name(pop_emulator::noted(kernel), grid, block, arguments, shared_bytes, stream); \
  }
POP_BY_NAME(cudaLaunchKernel)
POP_BY_NAME(cudaLaunchCooperativeKernel)
#undef POP_BY_NAME

namespace pop_emulator {
template <class... Parameters>
POP_INLINE cudaError_t launch_converted(const cudaLaunchConfig_t* config, const void* kernel,
                                        Argument<Parameters>... arguments) {
  void* addresses[] = {&arguments..., nullptr};
  return cudaLaunchKernelExC(config, kernel, addresses);
}
}  // namespace pop_emulator

template <class... Parameters, class... Arguments>
POP_INLINE cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config,
                                          void (*kernel)(Parameters...), Arguments&&... arguments) {
  return pop_emulator::launch_converted<Parameters...>(config, pop_emulator::noted(kernel),
                                                       {static_cast<Parameters>(arguments)}...);
}

// A kernel starts only when the one before it has ended, so these have nothing to do.
inline void cudaGridDependencySynchronize() {}
inline void cudaTriggerProgrammaticLaunchCompletion() {}

cudaError_t cudaFuncSetAttribute(pop_emulator::KernelAddress kernel, cudaFuncAttribute attribute,
                                 int value);
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes,
                                  pop_emulator::KernelAddress kernel);
inline cudaError_t cudaFuncSetCacheConfig(pop_emulator::KernelAddress, cudaFuncCache) {
  return cudaSuccess;
}
inline cudaError_t cudaFuncSetSharedMemConfig(pop_emulator::KernelAddress, cudaSharedMemConfig) {
  return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks,
                                                          pop_emulator::KernelAddress kernel,
                                                          int threads, size_t shared_bytes,
                                                          unsigned flags = 0);
cudaError_t cudaOccupancyMaxPotentialBlockSize(int* blocks, int* threads,
                                               pop_emulator::KernelAddress kernel,
                                               size_t shared_bytes = 0, int most_threads = 0,
                                               unsigned flags = 0);
cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* shared_bytes,
                                                      pop_emulator::KernelAddress kernel,
                                                      int blocks, int threads);
cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, pop_emulator::KernelAddress kernel,
                                           const cudaLaunchConfig_t* config);
cudaError_t cudaOccupancyMaxPotentialClusterSize(int* blocks, pop_emulator::KernelAddress kernel,
                                                 const cudaLaunchConfig_t* config);

template <class SharedBytesFor>
cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMem(int* blocks, int* threads,
                                                           pop_emulator::KernelAddress kernel,
                                                           SharedBytesFor shared_bytes_for,
                                                           int most_threads = 0, unsigned = 0) {
  int sms, best = *blocks = *threads = 0;
  cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0);
  int size = most_threads > 0 && most_threads < 1024 ? most_threads : 1024;
  for (int per_sm; size > 0; size = (size - 1) / 32 * 32) {
    const cudaError_t error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, kernel, size,
                                                                            shared_bytes_for(size));
    if (error) return error;
    if (per_sm * size <= best) continue;
    best = per_sm * size;
    *blocks = per_sm * sms;
    *threads = size;
  }
  return cudaSuccess;
}

#define cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags \
  cudaOccupancyMaxActiveBlocksPerMultiprocessor
#define cudaOccupancyMaxPotentialBlockSizeWithFlags cudaOccupancyMaxPotentialBlockSize
#define cudaOccupancyMaxPotentialBlockSizeVariableSMemWithFlags \
  cudaOccupancyMaxPotentialBlockSizeVariableSMem
