// Allocating and freeing as tasks of a stream, or as nodes of a graph.
#pragma once

#include <memory>

#include "tools/emulator/runtime/tasks.hpp"

namespace pop_emulator {

// A graph's allocation has its address from the start, and its memory only while the graph has it.
struct AllocateTask {
  std::shared_ptr<Region> region;  // null for 0 bytes

  cudaError_t prepare(void** pointer, size_t bytes, const void* caller);
  cudaError_t operator()(Stream& stream) const;
};

struct FreeTask {
  void* pointer;
  const void* caller;

  cudaError_t operator()(Stream& stream) const;
};

}  // namespace pop_emulator
