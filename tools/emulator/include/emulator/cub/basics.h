// CUB's small types and operators, its error macros and its allocator.
#pragma once

#include <limits>

#include "../libcudacxx/functional.h"

#define CUB_VERSION 200800
#define CUB_PTX_WARP_THREADS 32
#define CUB_MIN(a, b) ((b) < (a) ? (b) : (a))
#define CUB_MAX(a, b) ((b) > (a) ? (b) : (a))
#define CubDebug(error) ::cub::Debug((cudaError_t)(error), __FILE__, __LINE__)
#define CubDebugExit(error) \
  if (CubDebug(error)) {    \
    exit(1);                \
  }

namespace cub {

inline cudaError_t Debug(cudaError_t error, const char* file, int line) {
  cudaGetLastError();
#ifdef CUB_STDERR
  if (error)
    fprintf(stderr, "CUDA error %d [%s, %d]: %s\n", error, file, line, cudaGetErrorString(error));
#endif
  return error;
}

struct NullType {};

template <class T>
struct Uninitialized {
  alignas(T) unsigned char bytes[sizeof(T)];
  POP_INLINE T& Alias() { return reinterpret_cast<T&>(bytes); }
};

template <class K, class V>
struct KeyValuePair {
  using Key = K;
  using Value = V;
  K key;
  V value;

  KeyValuePair() = default;
  POP_INLINE KeyValuePair(const K& key, const V& value) : key(key), value(value) {}
};

template <class T>
struct DoubleBuffer {
  T* d_buffers[2] = {};
  int selector = 0;

  DoubleBuffer() = default;
  DoubleBuffer(T* current, T* alternate) : d_buffers{current, alternate} {}
  T* Current() { return d_buffers[selector]; }
  T* Alternate() { return d_buffers[selector ^ 1]; }
};

#define POP_OPERATOR(name, result)               \
  struct name {                                  \
    template <class A, class B>                  \
    POP_INLINE auto operator()(A a, B b) const { \
      return result;                             \
    }                                            \
  };
POP_OPERATOR(Sum, a + b)
POP_OPERATOR(Difference, a - b)
POP_OPERATOR(Division, a / b)
POP_OPERATOR(Min, b < a ? b : a)
POP_OPERATOR(Max, b > a ? b : a)
POP_OPERATOR(Equality, a == b)
POP_OPERATOR(Inequality, a != b)
POP_OPERATOR(ArgMin, (b.value < a.value || (b.value == a.value && b.key < a.key)) ? b : a)
POP_OPERATOR(ArgMax, (b.value > a.value || (b.value == a.value && b.key < a.key)) ? b : a)
#undef POP_OPERATOR

// The emulator's cudaMalloc is quick, and nothing is kept, so that a use after free is found.
struct CachingDeviceAllocator {
  explicit CachingDeviceAllocator(bool = false, bool = false) {}
  CachingDeviceAllocator(unsigned, unsigned, unsigned = 0, size_t = 0, bool = false, bool = false) {
  }

  POP_INLINE cudaError_t DeviceAllocate(void** pointer, size_t bytes, cudaStream_t = nullptr) {
    return cudaMalloc(pointer, bytes);
  }
  POP_INLINE cudaError_t DeviceAllocate(int, void** pointer, size_t bytes, cudaStream_t = nullptr) {
    return cudaMalloc(pointer, bytes);
  }
  POP_INLINE cudaError_t DeviceFree(void* pointer) { return cudaFree(pointer); }
  POP_INLINE cudaError_t DeviceFree(int, void* pointer) { return cudaFree(pointer); }
  cudaError_t SetMaxCachedBytes(size_t) { return cudaSuccess; }
  cudaError_t FreeAllCached() { return cudaSuccess; }
};

namespace detail {

// A number whose order is the key's, of the bits from `begin` up to `end`.
template <class Key>
POP_INLINE uint64_t sort_digits(Key key, int begin, int end, bool descending) {
  static_assert(std::is_arithmetic_v<Key> || sizeof(Key) == 2,
                "the emulator does not cover radix sorts of keys that are not numbers");
  constexpr uint64_t sign = uint64_t{1} << (8 * sizeof(Key) - 1);
  uint64_t bits = 0;
  __builtin_memcpy(&bits, &key, sizeof key);
  if constexpr (!std::is_integral_v<Key>) {
    bits = bits > sign ? ~bits : bits | sign;  // -0 counts as 0
  } else if constexpr (std::is_signed_v<Key>) {
    bits ^= sign;
  }
  if (end <= begin) return 0;
  return (descending ? ~bits : bits) << (64 - end) >> (64 - end + begin);
}

}  // namespace detail
}  // namespace cub
