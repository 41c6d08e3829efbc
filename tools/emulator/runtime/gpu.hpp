// The emulated GPU: its limits, and the state that all calls of the runtime share.
#pragma once

#include <cuda_runtime.h>

#include <map>
#include <mutex>
#include <set>

namespace pop_emulator {

// The limits are those of compute capability 7.5, the oldest that the course supports, so what
// launches here launches on any GPU.
constexpr int most_threads_per_block = 1024;
constexpr dim3 largest_block{1024, 1024, 64};
constexpr dim3 largest_grid{INT_MAX, 65535, 65535};
constexpr size_t default_shared_bytes = 48 << 10;
constexpr size_t most_shared_bytes = 64 << 10;
constexpr size_t memory_bytes = size_t{4} << 30;

struct Gpu {
  std::recursive_mutex mutex;       // held during every call, launches included
  cudaError_t fault = cudaSuccess;  // of a kernel that was stopped: every later call returns it
  std::map<const void*, size_t> shared_limits;  // raised by cudaFuncSetAttribute
  std::set<cudaStream_t> streams;

  bool has(cudaStream_t stream) const {
    return reinterpret_cast<uintptr_t>(stream) <= 2 || streams.count(stream);
  }
};

Gpu& gpu();
size_t shared_limit(const Launch& launch);      // in bytes, for each of its blocks
cudaError_t remember_error(cudaError_t error);  // for cudaGetLastError()
void forget_fault();

// Runs the body of a call of the runtime.
template <class Body>
cudaError_t api_call(const Body& body) {
  const std::lock_guard lock(gpu().mutex);
  return remember_error(gpu().fault ? gpu().fault : body());
}

inline uint64_t volume(dim3 size) { return uint64_t{size.x} * size.y * size.z; }

inline uint3 position(uint64_t n, dim3 size) {
  return {static_cast<unsigned>(n % size.x), static_cast<unsigned>(n / size.x % size.y),
          static_cast<unsigned>(n / size.x / size.y)};
}

}  // namespace pop_emulator
