// The driver's calls, in terms of the runtime's. The two number their errors alike.
#include <cuda.h>

#include "tools/emulator/runtime/block.hpp"
#include "tools/emulator/runtime/memory.hpp"
#include "tools/emulator/runtime/tasks.hpp"

using namespace pop_emulator;

struct CUctx_st {};

namespace {

CUctx_st only_context;

CUresult as_result(cudaError_t error) { return static_cast<CUresult>(error); }
void* as_pointer(CUdeviceptr address) { return __builtin_bit_cast(void*, address); }

CUresult check_context(CUcontext context) {
  return context == &only_context ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

cudaDeviceProp gpu_properties() {
  cudaDeviceProp properties;
  cudaGetDeviceProperties(&properties, 0);
  return properties;
}

}  // namespace

CUresult cuDriverGetVersion(int* version) { return as_result(cudaDriverGetVersion(version)); }
CUresult cuDeviceGetCount(int* count) { return as_result(cudaGetDeviceCount(count)); }
CUresult cuDeviceGet(CUdevice* device, int number) { return as_result(answer(device, 0, number)); }

CUresult cuDeviceGetName(char* name, int room, CUdevice device) {
  if (device != 0) return CUDA_ERROR_INVALID_DEVICE;
  if (!name || room <= 0) return CUDA_ERROR_INVALID_VALUE;
  snprintf(name, room, "%s", gpu_properties().name);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
  return as_result(answer(uuid, gpu_properties().uuid, device));
}

CUresult cuDeviceGetPCIBusId(char* text, int room, CUdevice device) {
  return as_result(cudaDeviceGetPCIBusId(text, room, device));
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  if (attribute == CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED) {
    return as_result(answer(value, model().architecture >= 90, device));
  }
  return as_result(cudaDeviceGetAttribute(value, static_cast<cudaDeviceAttr>(attribute), device));
}

CUresult cuDeviceComputeCapability(int* major, int* minor, CUdevice device) {
  const cudaError_t error = answer(major, gpu_properties().major, device);
  return as_result(error ? error : answer(minor, gpu_properties().minor));
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  return as_result(answer(bytes, memory_bytes(), device));
}

CUresult cuDeviceCanAccessPeer(int* can, CUdevice device, CUdevice peer) {
  return as_result(cudaDeviceCanAccessPeer(can, device, peer));
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return as_result(answer(context, &only_context, device));
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return device == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuCtxCreate(CUcontext* context, CUctxCreateParams*, unsigned, CUdevice device) {
  return cuDevicePrimaryCtxRetain(context, device);
}

CUresult cuCtxCreate(CUcontext* context, unsigned, CUdevice device) {
  return cuDevicePrimaryCtxRetain(context, device);
}

CUresult cuCtxDestroy(CUcontext context) { return check_context(context); }
CUresult cuCtxGetCurrent(CUcontext* context) { return cuDevicePrimaryCtxRetain(context, 0); }
CUresult cuCtxSetCurrent(CUcontext context) {
  return context ? check_context(context) : CUDA_SUCCESS;
}
CUresult cuCtxPushCurrent(CUcontext context) { return check_context(context); }
CUresult cuCtxPopCurrent(CUcontext* context) {
  return context ? cuCtxGetCurrent(context) : CUDA_SUCCESS;
}
CUresult cuCtxGetDevice(CUdevice* device) { return cuDeviceGet(device, 0); }
CUresult cuCtxSynchronize() { return as_result(cudaDeviceSynchronize()); }

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return as_result(cudaStreamCreateWithFlags(stream, flags));
}

CUresult cuStreamSynchronize(CUstream stream) { return as_result(cudaStreamSynchronize(stream)); }
CUresult cuStreamDestroy(CUstream stream) { return as_result(cudaStreamDestroy(stream)); }
CUresult cuMemGetInfo(size_t* free, size_t* total) {
  return as_result(cudaMemGetInfo(free, total));
}

CUresult cuMemGetAddressRange(CUdeviceptr* begin, size_t* bytes, CUdeviceptr pointer) {
  const Region* const region = region_near(as_pointer(pointer));
  if (!region || region->freed_at || !region->holds(as_pointer(pointer), 1)) {
    return CUDA_ERROR_NOT_FOUND;
  }
  if (begin) *begin = reinterpret_cast<CUdeviceptr>(region->begin);
  if (bytes) *bytes = region->bytes;
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* pointer, size_t bytes) {
  void* memory = nullptr;
  if (!pointer || bytes == 0) return CUDA_ERROR_INVALID_VALUE;
  const cudaError_t error = allocate(&memory, Space::global, bytes, POP_CALLER);
  *pointer = reinterpret_cast<CUdeviceptr>(memory);
  return as_result(error);
}

CUresult cuMemFree(CUdeviceptr pointer) {
  return as_result(release(as_pointer(pointer), Space::global, POP_CALLER));
}

CUresult cuMemAllocHost(void** pointer, size_t bytes) {
  return as_result(allocate(pointer, Space::pinned, bytes, POP_CALLER));
}

CUresult cuMemFreeHost(void* pointer) {
  return as_result(release(pointer, Space::pinned, POP_CALLER));
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t bytes) {
  return as_result(cudaMemcpy(as_pointer(to), from, bytes, cudaMemcpyHostToDevice));
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t bytes) {
  return as_result(cudaMemcpy(to, as_pointer(from), bytes, cudaMemcpyDeviceToHost));
}

CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return as_result(cudaMemcpy(as_pointer(to), as_pointer(from), bytes, cudaMemcpyDeviceToDevice));
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  return as_result(cudaMemcpyAsync(as_pointer(to), from, bytes, cudaMemcpyHostToDevice, stream));
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return as_result(cudaMemcpyAsync(to, as_pointer(from), bytes, cudaMemcpyDeviceToHost, stream));
}

CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, size_t count) {
  return as_result(cudaMemset(as_pointer(to), value, count));
}

CUresult cuMemsetD32(CUdeviceptr to, unsigned value, size_t count) {
  const Span words{as_pointer(to), count * sizeof value};
  return as_result(submit(nullptr, FillTask{words, value, sizeof value, false}));
}
