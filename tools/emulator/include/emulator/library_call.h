// CUB's and Thrust's algorithms run on the host, which stands in for the GPU meanwhile. The checker
// sees each access that they make to the GPU's memory, whatever iterator it goes through.
#pragma once

#include <cuda_runtime.h>

namespace pop_emulator {

// While one lives, what this thread does is work in the stream. Within another one, or within a
// kernel, it has no effect, and nor has it without a library.
class LibraryCall {
 public:
  LibraryCall(const char* library, const char* function, cudaStream_t stream, bool host_waits);
  LibraryCall(const LibraryCall&) = delete;
  ~LibraryCall();

 private:
  class Accesses;
  Accesses* accesses_ = nullptr;
};

struct LibraryJob {
  virtual ~LibraryJob() = default;
  virtual void run() = 0;
};

// Takes the job over, and runs it in the stream.
cudaError_t submit_library_job(const char* library, const char* function, cudaStream_t stream,
                               LibraryJob* job);

// These report what they refuse.
bool accept_device_pointer(const char* library, const char* function, const volatile void* pointer);
bool accept_temporary_storage(const char* function, const void* storage, size_t bytes,
                              size_t needed);

}  // namespace pop_emulator
