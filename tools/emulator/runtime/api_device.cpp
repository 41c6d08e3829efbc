// The runtime's calls about errors, the GPU itself, streams and events.
#include <algorithm>
#include <chrono>
#include <optional>

#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/runtime/gpu.hpp"
#include "tools/emulator/runtime/memory.hpp"

struct CUstream_st {};

struct CUevent_st {
  bool timed;
  std::optional<std::chrono::steady_clock::time_point> recorded;
};

namespace pop_emulator {
namespace {

thread_local cudaError_t last_error = cudaSuccess;

constexpr cudaDeviceProp describe_gpu() {
  cudaDeviceProp p{"emulated GPU", 7, 5};
  p.multiProcessorCount = 4;  // few, because programs size their grids by it
  p.warpSize = warpSize;
  p.maxThreadsPerBlock = p.maxThreadsPerMultiProcessor = most_threads_per_block;
  p.maxBlocksPerMultiProcessor = 16;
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
  p.sharedMemPerBlockOptin = p.sharedMemPerMultiprocessor = most_shared_bytes;
  p.l2CacheSize = 1 << 20;
  p.memoryBusWidth = 64;
  p.clockRate = p.memoryClockRate = 1'000'000;
  p.deviceOverlap = p.asyncEngineCount = p.concurrentKernels = 1;
  p.canMapHostMemory = p.unifiedAddressing = p.managedMemory = p.concurrentManagedAccess = 1;
  return p;
}

constexpr cudaDeviceProp properties = describe_gpu();

std::optional<int> attribute_value(cudaDeviceAttr attribute) {
  const cudaDeviceProp& p = properties;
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

std::set<cudaEvent_t>& events() {
  static auto& all = *new std::set<cudaEvent_t>;
  return all;
}

cudaError_t handle_error(bool valid) {
  return valid ? cudaSuccess : cudaErrorInvalidResourceHandle;
}

}  // namespace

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
  return answer(result, properties, device);
}

cudaError_t cudaDeviceGetAttribute(int* result, cudaDeviceAttr attribute, int device) {
  const std::optional<int> value = attribute_value(attribute);
  return value ? answer(result, *value, device) : remember_error(cudaErrorInvalidValue);
}

cudaError_t cudaDeviceSynchronize() { return cudaStreamSynchronize(nullptr); }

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
    if (static_cast<size_t>(value) > most_shared_bytes) return cudaErrorInvalidValue;
    gpu().shared_limits[kernel] = value;
    return cudaSuccess;
  });
}

// Registers and shared arrays of fixed size do not count here, as they do on a GPU.
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void*, int threads,
                                                          size_t shared_bytes) {
  if (threads <= 0) return remember_error(cudaErrorInvalidValue);
  const int by_threads = most_threads_per_block / warpSize / ((threads - 1) / warpSize + 1);
  const int by_memory = static_cast<int>(most_shared_bytes / std::max<size_t>(shared_bytes, 1));
  return answer(blocks, std::min({by_threads, by_memory, properties.maxBlocksPerMultiProcessor}));
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return api_call([&] { return answer(stream, *gpu().streams.insert(new CUstream_st).first); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) {
  return cudaStreamCreate(stream);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return api_call([&] {
    if (!gpu().streams.erase(stream)) return cudaErrorInvalidResourceHandle;
    delete stream;
    return cudaSuccess;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return api_call([&] {
    checker::host_waited();
    return handle_error(gpu().has(stream));
  });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) { return cudaStreamSynchronize(stream); }

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
  return api_call([&] { return handle_error(gpu().has(stream) && events().count(event)); });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  const cudaError_t error = cudaStreamSynchronize(stream);
  if (!error) function(data);
  return error;
}

cudaError_t cudaEventCreate(cudaEvent_t* event, unsigned flags) {
  return api_call([&] {
    const bool timed = !(flags & cudaEventDisableTiming);
    return answer(event, *events().insert(new CUevent_st{timed, {}}).first);
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return cudaEventCreate(event, flags);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return api_call([&] {
    if (!events().erase(event)) return cudaErrorInvalidResourceHandle;
    delete event;
    return cudaSuccess;
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return api_call([&] {
    if (!events().count(event) || !gpu().has(stream)) return cudaErrorInvalidResourceHandle;
    event->recorded = std::chrono::steady_clock::now();
    return cudaSuccess;
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return api_call([&] {
    checker::host_waited();
    return handle_error(events().count(event));
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) { return cudaEventSynchronize(event); }

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t stop) {
  return api_call([&] {
    for (const cudaEvent_t event : {start, stop}) {
      if (!events().count(event) || !event->timed || !event->recorded) return handle_error(false);
    }
    checker::time_was_read();
    const std::chrono::duration<float, std::milli> time = *stop->recorded - *start->recorded;
    return answer(milliseconds, time.count());
  });
}
