// The runtime's calls about the GPU itself.
#include <cuda_emulator.h>

#include <algorithm>

#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/runtime/gpu.hpp"
#include "tools/emulator/runtime/memory.hpp"
#include "tools/emulator/runtime/predictor.hpp"

namespace pop_emulator {
namespace {

void describe_textures(cudaDeviceProp& p) {
  const auto set = [](int* sizes, std::initializer_list<int> values) {
    std::copy(values.begin(), values.end(), sizes);
  };
  p.textureAlignment = p.surfaceAlignment = 512;
  p.texturePitchAlignment = 32;
  p.maxTexture1D = 131072;
  p.maxTexture1DLinear = 1 << 28;
  p.maxSurface1D = p.maxTextureCubemap = p.maxSurfaceCubemap = 32768;
  set(p.maxTexture2DLinear, {131072, 65000, 2097120});
  set(p.maxTexture2DGather, {32768, 32768});
  set(p.maxTexture3DAlt, {8192, 8192, 32768});
  for (int* sizes : {p.maxTexture2D, p.maxSurface2D}) set(sizes, {131072, 65536});
  for (int* sizes : {p.maxTexture3D, p.maxSurface3D}) set(sizes, {16384, 16384, 16384});
  for (int* sizes : {p.maxTexture1DLayered, p.maxSurface1DLayered}) set(sizes, {32768, 2048});
  for (int* sizes : {p.maxTexture2DLayered, p.maxSurface2DLayered})
    set(sizes, {32768, 32768, 2048});
  for (int* sizes : {p.maxTextureCubemapLayered, p.maxSurfaceCubemapLayered}) {
    set(sizes, {32768, 2046});
  }
}

// What it leaves at 0, the emulated GPU does not have.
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
  p.totalGlobalMem = memory_bytes();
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
  p.streamPrioritiesSupported = p.computePreemptionSupported = p.memoryPoolsSupported = 1;
  p.globalL1CacheSupported = p.localL1CacheSupported = 1;
  p.hostRegisterSupported = p.canUseHostPointerForRegisteredMem = 1;
  p.deviceNumaId = p.hostNumaId = -1;
  p.singleToDoublePrecisionPerfRatio = p.major >= 8 ? 2 : 32;
  p.clusterLaunch = p.major >= 9;
  if (p.major >= 8) {
    p.reservedSharedMemPerBlock = 1024;
    p.persistingL2CacheMaxSize = p.l2CacheSize / 2;
    p.accessPolicyMaxWindowSize = 128 << 20;
  }
  describe_textures(p);
  if (predictor) predictor->describe(p);
  return p;
}

int attribute_value(cudaDeviceAttr attribute) {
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
    case cudaDevAttrMaxPitch: return p.memPitch;
    case cudaDevAttrMaxRegistersPerBlock: return p.regsPerBlock;
    case cudaDevAttrClockRate: return p.clockRate;
    case cudaDevAttrTextureAlignment: return p.textureAlignment;
    case cudaDevAttrGpuOverlap: return p.deviceOverlap;
    case cudaDevAttrMultiProcessorCount: return p.multiProcessorCount;
    case cudaDevAttrCanMapHostMemory: return p.canMapHostMemory;
    case cudaDevAttrMaxTexture1DWidth: return p.maxTexture1D;
    case cudaDevAttrMaxTexture2DWidth: return p.maxTexture2D[0];
    case cudaDevAttrMaxTexture2DHeight: return p.maxTexture2D[1];
    case cudaDevAttrMaxTexture3DWidth: return p.maxTexture3D[0];
    case cudaDevAttrMaxTexture3DHeight: return p.maxTexture3D[1];
    case cudaDevAttrMaxTexture3DDepth: return p.maxTexture3D[2];
    case cudaDevAttrMaxTexture3DWidthAlt: return p.maxTexture3DAlt[0];
    case cudaDevAttrMaxTexture3DHeightAlt: return p.maxTexture3DAlt[1];
    case cudaDevAttrMaxTexture3DDepthAlt: return p.maxTexture3DAlt[2];
    case cudaDevAttrMaxTexture1DLayeredWidth: return p.maxTexture1DLayered[0];
    case cudaDevAttrMaxTexture1DLayeredLayers: return p.maxTexture1DLayered[1];
    case cudaDevAttrMaxTexture2DLayeredWidth: return p.maxTexture2DLayered[0];
    case cudaDevAttrMaxTexture2DLayeredHeight: return p.maxTexture2DLayered[1];
    case cudaDevAttrMaxTexture2DLayeredLayers: return p.maxTexture2DLayered[2];
    case cudaDevAttrMaxTexture2DGatherWidth: return p.maxTexture2DGather[0];
    case cudaDevAttrMaxTexture2DGatherHeight: return p.maxTexture2DGather[1];
    case cudaDevAttrMaxTextureCubemapWidth: return p.maxTextureCubemap;
    case cudaDevAttrMaxTextureCubemapLayeredWidth: return p.maxTextureCubemapLayered[0];
    case cudaDevAttrMaxTextureCubemapLayeredLayers: return p.maxTextureCubemapLayered[1];
    case cudaDevAttrMaxTexture1DLinearWidth: return p.maxTexture1DLinear;
    case cudaDevAttrMaxTexture2DLinearWidth: return p.maxTexture2DLinear[0];
    case cudaDevAttrMaxTexture2DLinearHeight: return p.maxTexture2DLinear[1];
    case cudaDevAttrMaxTexture2DLinearPitch: return p.maxTexture2DLinear[2];
    case cudaDevAttrMaxSurface1DWidth: return p.maxSurface1D;
    case cudaDevAttrMaxSurface2DWidth: return p.maxSurface2D[0];
    case cudaDevAttrMaxSurface2DHeight: return p.maxSurface2D[1];
    case cudaDevAttrMaxSurface3DWidth: return p.maxSurface3D[0];
    case cudaDevAttrMaxSurface3DHeight: return p.maxSurface3D[1];
    case cudaDevAttrMaxSurface3DDepth: return p.maxSurface3D[2];
    case cudaDevAttrMaxSurface1DLayeredWidth: return p.maxSurface1DLayered[0];
    case cudaDevAttrMaxSurface1DLayeredLayers: return p.maxSurface1DLayered[1];
    case cudaDevAttrMaxSurface2DLayeredWidth: return p.maxSurface2DLayered[0];
    case cudaDevAttrMaxSurface2DLayeredHeight: return p.maxSurface2DLayered[1];
    case cudaDevAttrMaxSurface2DLayeredLayers: return p.maxSurface2DLayered[2];
    case cudaDevAttrMaxSurfaceCubemapWidth: return p.maxSurfaceCubemap;
    case cudaDevAttrMaxSurfaceCubemapLayeredWidth: return p.maxSurfaceCubemapLayered[0];
    case cudaDevAttrMaxSurfaceCubemapLayeredLayers: return p.maxSurfaceCubemapLayered[1];
    case cudaDevAttrTexturePitchAlignment: return p.texturePitchAlignment;
    case cudaDevAttrSurfaceAlignment: return p.surfaceAlignment;
    case cudaDevAttrConcurrentKernels: return p.concurrentKernels;
    case cudaDevAttrMemoryClockRate: return p.memoryClockRate;
    case cudaDevAttrGlobalMemoryBusWidth: return p.memoryBusWidth;
    case cudaDevAttrL2CacheSize: return p.l2CacheSize;
    case cudaDevAttrMaxThreadsPerMultiProcessor: return p.maxThreadsPerMultiProcessor;
    case cudaDevAttrAsyncEngineCount: return p.asyncEngineCount;
    case cudaDevAttrUnifiedAddressing: return p.unifiedAddressing;
    case cudaDevAttrComputeCapabilityMajor: return p.major;
    case cudaDevAttrComputeCapabilityMinor: return p.minor;
    case cudaDevAttrStreamPrioritiesSupported: return p.streamPrioritiesSupported;
    case cudaDevAttrGlobalL1CacheSupported: return p.globalL1CacheSupported;
    case cudaDevAttrLocalL1CacheSupported: return p.localL1CacheSupported;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor: return p.sharedMemPerMultiprocessor;
    case cudaDevAttrMaxRegistersPerMultiprocessor: return p.regsPerMultiprocessor;
    case cudaDevAttrManagedMemory: return p.managedMemory;
    case cudaDevAttrSingleToDoublePrecisionPerfRatio: return p.singleToDoublePrecisionPerfRatio;
    case cudaDevAttrConcurrentManagedAccess: return p.concurrentManagedAccess;
    case cudaDevAttrComputePreemptionSupported: return p.computePreemptionSupported;
    case cudaDevAttrCanUseHostPointerForRegisteredMem: return p.canUseHostPointerForRegisteredMem;
    case cudaDevAttrCooperativeLaunch: return p.cooperativeLaunch;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: return p.sharedMemPerBlockOptin;
    case cudaDevAttrHostRegisterSupported: return p.hostRegisterSupported;
    case cudaDevAttrMaxBlocksPerMultiprocessor: return p.maxBlocksPerMultiProcessor;
    case cudaDevAttrMaxPersistingL2CacheSize: return p.persistingL2CacheMaxSize;
    case cudaDevAttrMaxAccessPolicyWindowSize: return p.accessPolicyMaxWindowSize;
    case cudaDevAttrReservedSharedMemoryPerBlock: return p.reservedSharedMemPerBlock;
    case cudaDevAttrMemoryPoolsSupported: return p.memoryPoolsSupported;
    case cudaDevAttrClusterLaunch: return p.clusterLaunch;
    case cudaDevAttrNumaId: return p.deviceNumaId;
    case cudaDevAttrHostNumaId: return p.hostNumaId;
    case cudaDevAttrMemSyncDomainCount: return 1;
    default: return 0;
  }
}

}  // namespace

static constexpr Model models[] = {{75, 4, 1024, 16, 64 << 10, 64 << 10},
                                   {80, 8, 2048, 32, 163 << 10, 164 << 10},
                                   {90, 8, 2048, 32, 227 << 10, 228 << 10}};

size_t memory_bytes() { return predictor ? predictor->memory_bytes : size_t{4} << 30; }

const Model& model() {
  if (predictor) return predictor->model;
  return models[(options().architecture >= 80) + (options().architecture >= 90)];
}

const char* architecture_with_shared(size_t bytes) {
  if (predictor) return "";
  if (bytes <= model().shared_per_block || bytes > models[2].shared_per_block) return "";
  return bytes <= models[1].shared_per_block ? " An A100 has that much: try --arch sm_80."
                                             : " An H100 has that much: try --arch sm_90a.";
}

bool imitate(int architecture) {
  options().architecture = std::max(options().architecture, architecture);
  return true;
}

Gpu& gpu() {
  static Gpu& only = *new Gpu;
  return only;
}

}  // namespace pop_emulator

using namespace pop_emulator;

cudaError_t cudaGetDeviceCount(int* count) { return answer(count, 1); }
cudaError_t cudaGetDevice(int* device) { return answer(device, 0); }
cudaError_t cudaSetDevice(int device) { return answer(&device, 0, device); }
cudaError_t cudaSetDeviceFlags(unsigned flags) { return answer(&gpu().flags, flags); }
cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return answer(flags, gpu().flags | cudaDeviceMapHost);
}
cudaError_t cudaDriverGetVersion(int* version) { return answer(version, CUDART_VERSION); }
cudaError_t cudaRuntimeGetVersion(int* version) { return answer(version, CUDART_VERSION); }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* result, int device) {
  return answer(result, describe_gpu(), device);
}

cudaError_t cudaDeviceGetAttribute(int* result, cudaDeviceAttr attribute, int device) {
  if (attribute < cudaDevAttrMaxThreadsPerBlock ||
      attribute > cudaDevAttrOnlyPartialHostNativeAtomicSupported) {
    return remember_error(cudaErrorInvalidValue);
  }
  return answer(result, attribute_value(attribute), device);
}

cudaError_t cudaDeviceReset() {
  const std::lock_guard lock(gpu().mutex);
  const void* caller = __builtin_return_address(0);
  for_each_region([&](Region& region) {
    if (!region.variable.name) free_region(region, caller);
  });
  gpu().registered.clear();
  forget_fault();
  return cudaDeviceSynchronize();
}
