// The kinds of Task that the runtime's own calls submit. A graph tells them apart by their types.
#pragma once

#include <memory>
#include <string>

#include "tools/emulator/runtime/streams.hpp"

namespace pop_emulator {

struct Region;
enum class Fault;

struct KernelTask {
  enum class Parent { host, checked_kernel, unchecked_kernel };

  explicit KernelTask(const Launch& launch);  // takes a copy of the arguments
  cudaError_t operator()(Stream& stream) const;

  Launch launch;
  std::shared_ptr<void> arguments;
  Parent parent;
};

cudaError_t start(const Launch& launch);  // run() with a result
cudaError_t validate(Launch launch);
cudaError_t run_whole(const Launch& launch, bool on_all_cores);  // unchecked, and in no stream
unsigned largest_cluster(const KernelSettings& settings);        // in blocks

struct CopyTask {
  Span to, from;
  cudaMemcpyKind kind;
  bool async;

  cudaError_t operator()(Stream& stream) const;
};

struct FillTask {
  Span to;
  unsigned value, element_bytes;
  bool async;

  cudaError_t operator()(Stream& stream) const;
};

struct HostTask {
  cudaHostFn_t function;
  void* data;

  cudaError_t operator()(Stream& stream) const;
};

// What the calls about memory have in common. One that is wrong returns the error that a GPU would,
// and under the checker is also a finding, because few programs look at that error.
enum class Side { host, device, either };

cudaError_t refuse_call(Fault fault, const std::string& what, const std::string& explanation,
                        const Region* region = nullptr);
// `action` is such as "copies from" or "fills".
cudaError_t check_range(const char* action, const void* pointer, size_t bytes, Side side);
cudaError_t allocate(void** pointer, Space space, size_t bytes, const void* caller);
// Without a stream, it waits for the whole GPU first.
cudaError_t release(void* pointer, Space space, const void* caller, Stream* stream = nullptr);

}  // namespace pop_emulator
