// The runtime's calls about errors, and about the GPU itself.
#include <cuda_emulator.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/runtime/gpu.hpp"
#include "tools/emulator/runtime/memory.hpp"

namespace pop_emulator {
namespace {

thread_local cudaError_t last_error = cudaSuccess;

cudaDeviceProp describe_gpu() {
  cudaDeviceProp p{"emulated GPU", model().architecture / 10, model().architecture % 10};
  p.multiProcessorCount = model().sms;
  p.warpSize = warpSize;
  p.maxThreadsPerBlock = most_threads_per_block;
  p.maxThreadsPerMultiProcessor = model().threads_per_sm;
  p.maxBlocksPerMultiProcessor = model().blocks_per_sm;
  p.maxThreadsDim[0] = largest_block.x;
  p.maxThreadsDim[1] = largest_block.y;
  p.maxThreadsDim[2] = largest_block.z;
  p.maxGridSize[0] = largest_grid.x;
  p.maxGridSize[1] = largest_grid.y;
  p.maxGridSize[2] = largest_grid.z;
  p.regsPerBlock = p.regsPerMultiprocessor = 65536;
  p.totalGlobalMem = memory_bytes;
  p.totalConstMem = 65536;
  p.memPitch = INT_MAX;
  p.sharedMemPerBlock = default_shared_bytes;
  p.sharedMemPerBlockOptin = model().shared_per_block;
  p.sharedMemPerMultiprocessor = model().shared_per_sm;
  p.l2CacheSize = 1 << 20;
  p.memoryBusWidth = 64;
  p.clockRate = p.memoryClockRate = 1'000'000;
  p.deviceOverlap = p.asyncEngineCount = p.concurrentKernels = p.cooperativeLaunch = 1;
  p.canMapHostMemory = p.unifiedAddressing = p.managedMemory = p.concurrentManagedAccess = 1;
  return p;
}

std::optional<int> attribute_value(cudaDeviceAttr attribute) {
  const cudaDeviceProp p = describe_gpu();
  switch (attribute) {
    case cudaDevAttrMaxThreadsPerBlock: return p.maxThreadsPerBlock;
    case cudaDevAttrMaxBlockDimX: return p.maxThreadsDim[0];
    case cudaDevAttrMaxBlockDimY: return p.maxThreadsDim[1];
    case cudaDevAttrMaxBlockDimZ: return p.maxThreadsDim[2];
    case cudaDevAttrMaxGridDimX: return p.maxGridSize[0];
    case cudaDevAttrMaxGridDimY: return p.maxGridSize[1];
    case cudaDevAttrMaxGridDimZ: return p.maxGridSize[2];
    case cudaDevAttrMaxSharedMemoryPerBlock: return p.sharedMemPerBlock;
    case cudaDevAttrTotalConstantMemory: return p.totalConstMem;
    case cudaDevAttrWarpSize: return p.warpSize;
    case cudaDevAttrMaxRegistersPerBlock: return p.regsPerBlock;
    case cudaDevAttrClockRate: return p.clockRate;
    case cudaDevAttrMultiProcessorCount: return p.multiProcessorCount;
    case cudaDevAttrMemoryClockRate: return p.memoryClockRate;
    case cudaDevAttrGlobalMemoryBusWidth: return p.memoryBusWidth;
    case cudaDevAttrL2CacheSize: return p.l2CacheSize;
    case cudaDevAttrMaxThreadsPerMultiProcessor: return p.maxThreadsPerMultiProcessor;
    case cudaDevAttrComputeCapabilityMajor: return p.major;
    case cudaDevAttrComputeCapabilityMinor: return p.minor;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor: return p.sharedMemPerMultiprocessor;
    case cudaDevAttrMaxRegistersPerMultiprocessor: return p.regsPerMultiprocessor;
    case cudaDevAttrManagedMemory: return p.managedMemory;
    case cudaDevAttrConcurrentManagedAccess: return p.concurrentManagedAccess;
    case cudaDevAttrCooperativeLaunch: return p.cooperativeLaunch;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: return p.sharedMemPerBlockOptin;
    case cudaDevAttrMaxBlocksPerMultiprocessor: return p.maxBlocksPerMultiProcessor;
  }
  return {};
}

template <class T>
cudaError_t answer(T* result, T value, int device = 0) {
  if (device != 0) return remember_error(cudaErrorInvalidDevice);
  if (!result) return remember_error(cudaErrorInvalidValue);
  *result = value;
  return cudaSuccess;
}

}  // namespace

const Model& model() {
  static constexpr Model models[] = {{75, 4, 1024, 16, 64 << 10, 64 << 10},
                                     {80, 8, 2048, 32, 163 << 10, 164 << 10},
                                     {90, 8, 2048, 32, 227 << 10, 228 << 10}};
  return models[(options().architecture >= 80) + (options().architecture >= 90)];
}

bool imitate(int architecture) {
  options().architecture = std::max(options().architecture, architecture);
  return true;
}

Gpu& gpu() {
  static Gpu& only = *new Gpu;
  return only;
}

cudaError_t remember_error(cudaError_t error) {
  if (error) last_error = error;
  return error;
}

void forget_fault() { gpu().fault = last_error = cudaSuccess; }

}  // namespace pop_emulator

using namespace pop_emulator;

cudaError_t cudaPeekAtLastError() { return last_error; }

cudaError_t cudaGetLastError() {
  const std::lock_guard lock(gpu().mutex);
  return std::exchange(last_error, last_error ? gpu().fault : cudaSuccess);
}

const char* cudaGetErrorName(cudaError_t error) {
#define POP_NAME(name, number, text) \
  if (error == number) return "cudaError" #name;
  POP_CUDA_ERRORS(POP_NAME)
  return error ? "unrecognized error code" : "cudaSuccess";
}

const char* cudaGetErrorString(cudaError_t error) {
#define POP_TEXT(name, number, text) \
  if (error == number) return text;
  POP_CUDA_ERRORS(POP_TEXT)
  return error ? "unrecognized error code" : "no error";
}

cudaError_t cudaGetDeviceCount(int* count) { return answer(count, 1); }
cudaError_t cudaGetDevice(int* device) { return answer(device, 0); }
cudaError_t cudaSetDevice(int device) { return answer(&device, 0, device); }
cudaError_t cudaSetDeviceFlags(unsigned) { return cudaSuccess; }
cudaError_t cudaDriverGetVersion(int* version) { return answer(version, CUDART_VERSION); }
cudaError_t cudaRuntimeGetVersion(int* version) { return answer(version, CUDART_VERSION); }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* result, int device) {
  return answer(result, describe_gpu(), device);
}

cudaError_t cudaDeviceGetAttribute(int* result, cudaDeviceAttr attribute, int device) {
  const std::optional<int> value = attribute_value(attribute);
  return value ? answer(result, *value, device) : remember_error(cudaErrorInvalidValue);
}

cudaError_t cudaDeviceReset() {
  const std::lock_guard lock(gpu().mutex);
  const void* caller = __builtin_return_address(0);
  for_each_region([&](Region& region) {
    if (!region.variable.name) free_region(region, caller);
  });
  forget_fault();
  return cudaDeviceSynchronize();
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
  return api_call([&] {
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) return cudaSuccess;
    if (static_cast<size_t>(value) > model().shared_per_block) return cudaErrorInvalidValue;
    gpu().kernels[kernel].shared_limit = value;
    return cudaSuccess;
  });
}

// Registers and shared arrays of fixed size do not count here, as they do on a GPU.
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void*, int threads,
                                                          size_t shared_bytes) {
  if (threads <= 0) return remember_error(cudaErrorInvalidValue);
  const int by_threads = model().threads_per_sm / warpSize / ((threads - 1) / warpSize + 1);
  const int by_memory = static_cast<int>(model().shared_per_sm / std::max<size_t>(shared_bytes, 1));
  return answer(blocks, std::min({by_threads, by_memory, model().blocks_per_sm}));
}
