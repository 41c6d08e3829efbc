// Allocating, copying and filling memory, and hints about managed memory.
#pragma once

#include "streams.h"

enum cudaMemcpyKind {
  cudaMemcpyHostToHost,
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault
};

enum cudaMemoryType {
  cudaMemoryTypeUnregistered,
  cudaMemoryTypeHost,
  cudaMemoryTypeDevice,
  cudaMemoryTypeManaged
};

struct cudaPointerAttributes {
  cudaMemoryType type;
  int device;
  void *devicePointer, *hostPointer;
};

enum cudaMemLocationType {
  cudaMemLocationTypeInvalid,
  cudaMemLocationTypeNone = 0,
  cudaMemLocationTypeDevice,
  cudaMemLocationTypeHost,
  cudaMemLocationTypeHostNuma,
  cudaMemLocationTypeHostNumaCurrent
};

struct cudaMemLocation {
  cudaMemLocationType type;
  int id;
};

enum cudaMemoryAdvise {
  cudaMemAdviseSetReadMostly = 1,
  cudaMemAdviseUnsetReadMostly,
  cudaMemAdviseSetPreferredLocation,
  cudaMemAdviseUnsetPreferredLocation,
  cudaMemAdviseSetAccessedBy,
  cudaMemAdviseUnsetAccessedBy
};

enum cudaMemRangeAttribute {
  cudaMemRangeAttributeReadMostly = 1,
  cudaMemRangeAttributePreferredLocation,
  cudaMemRangeAttributeAccessedBy,
  cudaMemRangeAttributeLastPrefetchLocation
};

constexpr unsigned cudaHostAllocDefault = 0, cudaHostAllocPortable = 1, cudaHostAllocMapped = 2,
                   cudaHostAllocWriteCombined = 4;
constexpr unsigned cudaHostRegisterDefault = 0, cudaHostRegisterPortable = 1,
                   cudaHostRegisterMapped = 2, cudaHostRegisterIoMemory = 4,
                   cudaHostRegisterReadOnly = 8;
constexpr unsigned cudaMemAttachGlobal = 1, cudaMemAttachHost = 2, cudaMemAttachSingle = 4;

cudaError_t cudaMalloc(void** pointer, size_t bytes);
cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t row_bytes, size_t rows);
cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned flags = cudaMemAttachGlobal);
cudaError_t cudaMallocHost(void** pointer, size_t bytes, unsigned flags = 0);
cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned flags);
cudaError_t cudaFree(void* pointer);
cudaError_t cudaFreeHost(void* pointer);
cudaError_t cudaMemGetInfo(size_t* free, size_t* total);
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer);

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned flags);
cudaError_t cudaHostUnregister(void* pointer);
cudaError_t cudaHostGetDevicePointer(void** pointer, void* host, unsigned flags);
cudaError_t cudaHostGetFlags(unsigned* flags, void* host);

cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t bytes, int device,
                                 cudaStream_t stream = nullptr);
cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t bytes, cudaMemLocation location,
                                 unsigned flags, cudaStream_t stream = nullptr);
cudaError_t cudaMemAdvise(const void* pointer, size_t bytes, cudaMemoryAdvise advice, int device);
cudaError_t cudaMemAdvise(const void* pointer, size_t bytes, cudaMemoryAdvise advice,
                          cudaMemLocation location);
cudaError_t cudaMemRangeGetAttribute(void* value, size_t value_bytes,
                                     cudaMemRangeAttribute attribute, const void* pointer,
                                     size_t bytes);
cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* pointer, size_t bytes = 0,
                                     unsigned flags = cudaMemAttachSingle);
#define cudaMemPrefetchAsync_v2 cudaMemPrefetchAsync
#define cudaMemAdvise_v2 cudaMemAdvise

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind);
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream = nullptr);
cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                         size_t row_bytes, size_t rows, cudaMemcpyKind kind);
cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t row_bytes, size_t rows, cudaMemcpyKind kind,
                              cudaStream_t stream = nullptr);
cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device,
                           size_t bytes);
cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device,
                                size_t bytes, cudaStream_t stream = nullptr);
cudaError_t cudaMemset(void* pointer, int value, size_t bytes);
cudaError_t cudaMemsetAsync(void* pointer, int value, size_t bytes, cudaStream_t stream = nullptr);
cudaError_t cudaMemset2D(void* pointer, size_t pitch, int value, size_t row_bytes, size_t rows);
cudaError_t cudaMemset2DAsync(void* pointer, size_t pitch, int value, size_t row_bytes, size_t rows,
                              cudaStream_t stream = nullptr);

// The forms that take a pointer of any type.
#define POP_TYPED(name)                                           \
  template <class T, class... Rest>                               \
  POP_INLINE auto name(T** pointer, Rest... rest)                 \
      ->std::enable_if_t<!std::is_same_v<T, void>, cudaError_t> { \
    return name((void**)pointer, rest...);                        \
  }
POP_TYPED(cudaMalloc)
POP_TYPED(cudaMallocPitch)
POP_TYPED(cudaMallocManaged)
POP_TYPED(cudaMallocHost)
POP_TYPED(cudaHostAlloc)
POP_TYPED(cudaHostGetDevicePointer)
#undef POP_TYPED

// A symbol is a __device__ or __constant__ variable, passed by its name or as a const void*.
namespace pop_emulator {
cudaError_t find_symbol(void** address, size_t* bytes, const volatile void* symbol);

template <class T>
POP_INLINE const volatile void* address_of_symbol(const T& symbol) {
  if constexpr (std::is_same_v<T, const void*>) return symbol;
  return __builtin_addressof(symbol);
}
}  // namespace pop_emulator

template <class T>
POP_INLINE cudaError_t cudaGetSymbolAddress(void** address, const T& symbol) {
  size_t bytes;
  return pop_emulator::find_symbol(address, &bytes, pop_emulator::address_of_symbol(symbol));
}

template <class T>
POP_INLINE cudaError_t cudaGetSymbolSize(size_t* bytes, const T& symbol) {
  void* address;
  return pop_emulator::find_symbol(&address, bytes, pop_emulator::address_of_symbol(symbol));
}

template <class T>
POP_INLINE cudaError_t cudaMemcpyToSymbol(const T& symbol, const void* from, size_t bytes,
                                          size_t offset = 0,
                                          cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
  void* to;
  if (const cudaError_t error = cudaGetSymbolAddress(&to, symbol)) return error;
  return cudaMemcpy(static_cast<char*>(to) + offset, from, bytes, kind);
}

template <class T>
POP_INLINE cudaError_t cudaMemcpyToSymbolAsync(const T& symbol, const void* from, size_t bytes,
                                               size_t offset = 0,
                                               cudaMemcpyKind kind = cudaMemcpyHostToDevice,
                                               cudaStream_t stream = nullptr) {
  void* to;
  if (const cudaError_t error = cudaGetSymbolAddress(&to, symbol)) return error;
  return cudaMemcpyAsync(static_cast<char*>(to) + offset, from, bytes, kind, stream);
}

template <class T>
POP_INLINE cudaError_t cudaMemcpyFromSymbol(void* to, const T& symbol, size_t bytes,
                                            size_t offset = 0,
                                            cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
  void* from;
  if (const cudaError_t error = cudaGetSymbolAddress(&from, symbol)) return error;
  return cudaMemcpy(to, static_cast<char*>(from) + offset, bytes, kind);
}

template <class T>
POP_INLINE cudaError_t cudaMemcpyFromSymbolAsync(void* to, const T& symbol, size_t bytes,
                                                 size_t offset = 0,
                                                 cudaMemcpyKind kind = cudaMemcpyDeviceToHost,
                                                 cudaStream_t stream = nullptr) {
  void* from;
  if (const cudaError_t error = cudaGetSymbolAddress(&from, symbol)) return error;
  return cudaMemcpyAsync(to, static_cast<char*>(from) + offset, bytes, kind, stream);
}
