// The emulated GPU: its limits, and the state that all calls of the runtime share.
#pragma once

#include <cuda_runtime.h>

#include <map>
#include <mutex>

namespace pop_emulator {

constexpr int most_threads_per_block = 1024;
constexpr dim3 largest_block{1024, 1024, 64};
constexpr dim3 largest_grid{INT_MAX, 65535, 65535};
constexpr size_t default_shared_bytes = 48 << 10;
constexpr size_t largest_shared_bytes = 227 << 10;  // of any model
constexpr int most_threads_at_once = 16384;         // in a cluster, or in a cooperative launch

// What differs between a T4, an A100 and an H100. Ours have few SMs, because programs size their
// grids by that number.
struct Model {
  int architecture, sms, threads_per_sm, blocks_per_sm;
  size_t shared_per_block, shared_per_sm;
};
const Model& model();  // the one that options() asks for

size_t memory_bytes();

// A sentence that names a newer model, if a block needs one for so much shared memory. Or else "".
const char* architecture_with_shared(size_t bytes);

struct KernelSettings {
  size_t shared_limit = 0;      // raised by cudaFuncSetAttribute
  bool large_clusters = false;  // of 16 blocks; likewise
  dim3 cluster = {0, 0, 0};     // from __cluster_dims__, once the kernel has run
  int carveout = cudaSharedmemCarveoutDefault;
  Launch signature{};  // how to call it, if that is known: see api/kernels.h
};

struct RegisteredMemory {  // of the host, by cudaHostRegister
  size_t bytes;
  unsigned flags;
};

struct Gpu {
  std::recursive_mutex mutex;       // held during every call, launches included
  cudaError_t fault = cudaSuccess;  // of a kernel that was stopped: every later call returns it
  std::map<const void*, KernelSettings> kernels;
  std::map<const char*, RegisteredMemory> registered;
  unsigned flags = 0;
};

Gpu& gpu();
size_t shared_limit(const Launch& launch);      // in bytes, for each of its blocks
cudaError_t remember_error(cudaError_t error);  // for cudaGetLastError()
void forget_fault();

// While one of these lives, this thread of the host stands in for the GPU, and may touch its
// memory.
struct AsDevice {
  static inline __thread int depth = 0;
  AsDevice() { ++depth; }
  ~AsDevice() { --depth; }
};

// Learns of the accesses that the program's own code makes meanwhile: see emulator/library_call.h.
struct Region;
struct HostAsDevice {
  static inline __thread HostAsDevice* current = nullptr;
  static inline __thread int algorithms_of_host = 0;  // of Thrust, which do not stand in
  virtual void access(Region& region, const char* address, size_t size, bool writes) = 0;
  virtual ~HostAsDevice() = default;
};

struct Thread;

class ApiCall {  // keeps other callers out, and the checker too
 public:
  ApiCall();
  ~ApiCall();

 private:
  Thread* const watched_;
  std::recursive_mutex& mutex_;
};

// Runs the body of a call of the runtime, which the host or a kernel makes.
template <class Body>
cudaError_t api_call(const Body& body) {
  const ApiCall call;
  const AsDevice as_device;
  return remember_error(gpu().fault ? gpu().fault : body());
}

// For a call that only answers a question.
template <class T>
cudaError_t answer(T* result, const std::common_type_t<T>& value, int device = 0) {
  if (device != 0) return remember_error(cudaErrorInvalidDevice);
  if (!result) return remember_error(cudaErrorInvalidValue);
  *result = value;
  return cudaSuccess;
}

inline uint64_t volume(dim3 size) { return uint64_t{size.x} * size.y * size.z; }

inline uint3 position(uint64_t n, dim3 size) {
  return {static_cast<unsigned>(n % size.x), static_cast<unsigned>(n / size.x % size.y),
          static_cast<unsigned>(n / size.x / size.y)};
}

}  // namespace pop_emulator
