// CUB's and Thrust's algorithms run on the host, which stands in for the GPU meanwhile. The checker
// sees each access that they make to the GPU's memory, whatever iterator it goes through.
#pragma once

#include <cuda_runtime.h>

namespace pop_emulator {

class LibraryAccesses;

// While one lives, what this thread does is work in the stream. Within another one, or within a
// kernel, it has no effect. Without a library, it marks an algorithm that Thrust runs as the
// host's.
class LibraryCall {
 public:
  LibraryCall(const char* library, const char* function, cudaStream_t stream, bool host_waits);
  LibraryCall(const LibraryCall&) = delete;
  ~LibraryCall();

 private:
  const bool on_host_;
  LibraryAccesses* accesses_ = nullptr;
};

struct LibraryJob {
  virtual ~LibraryJob() = default;
  virtual void run() = 0;
};

// Takes the job over, and runs it in the stream, or each time that a graph holding it runs.
cudaError_t submit_library_job(const char* library, const char* function, cudaStream_t stream,
                               LibraryJob* job);

// As cudaMalloc, cudaFree and their kin, for callers that lie deep within a library.
cudaError_t allocate_for_library(void** memory, Space space, size_t bytes);
cudaError_t free_for_library(void* memory, Space space);

// These report what they refuse.
bool accept_device_pointer(const char* library, const char* function, const volatile void* pointer);
bool accept_temporary_storage(const char* function, const void* storage, size_t bytes,
                              size_t needed);

}  // namespace pop_emulator
