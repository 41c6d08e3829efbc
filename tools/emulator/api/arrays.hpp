// A CUDA array is device memory whose address the program never learns. Here its rows lie one after
// the other, and so do its layers.
#pragma once

#include <algorithm>

#include "tools/emulator/api/handles.hpp"
#include "tools/emulator/runtime/tasks.hpp"

namespace pop_emulator {

size_t texel_bytes(const cudaChannelFormatDesc& format);  // 0 if a GPU has no such format

struct Copy3DTask {
  cudaMemcpy3DParms copy;
  bool async;

  cudaError_t operator()(Stream& stream) const;
};

}  // namespace pop_emulator

struct cudaArray : pop_emulator::Listed<cudaArray> {
  cudaChannelFormatDesc format;
  cudaExtent extent;  // 0 for a dimension that it lacks
  unsigned flags;
  void* data;

  size_t row_bytes() const { return extent.width * pop_emulator::texel_bytes(format); }
  size_t rows() const { return std::max<size_t>(extent.height, 1); }
  size_t layers() const { return std::max<size_t>(extent.depth, 1); }
};
