// A tensor map describes a tensor in global memory to Hopper's copy engine, once, on the host.
// A kernel takes it as a `const __grid_constant__ CUtensorMap`, and asks for boxes by coordinates.
#pragma once

#include <cuda.h>

#include "common/gpu/cuda.cuh"
#include "common/tensor.hpp"

namespace pop::fast {

// For a bf16 view of any rank whose last dimension is contiguous, and whose start and other strides
// are multiples of 16 bytes. A box has 64 elements in its last dimension: rows of 128 bytes, which
// are swizzled on their way to shared memory. PTX lists coordinates from the last dimension back.
inline CUtensorMap tensor_map(const Tensor& tensor, const Shape& box) {
  // The function is the driver's. Asking the runtime for it lets the program start without one.
  static const auto encode = [] {
    void* function = nullptr;
#if CUDART_VERSION >= 12050
    CUDA_CHECK(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000,
                                                cudaEnableDefault, nullptr));
#else
    CUDA_CHECK(
        cudaGetDriverEntryPoint("cuTensorMapEncodeTiled", &function, cudaEnableDefault, nullptr));
#endif
    expect(function != nullptr, "this driver cannot make tensor maps: update it");
    return reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(function);
  }();

  cuuint64_t sizes[Shape::max_rank], stride_bytes[Shape::max_rank];
  cuuint32_t box_sizes[Shape::max_rank], steps[Shape::max_rank];
  for (int d = 0; d < tensor.rank(); ++d) {
    sizes[d] = tensor.size(-1 - d);
    stride_bytes[d] = tensor.stride(-1 - d) * size_of(tensor.type);
    box_sizes[d] = box.sizes[box.rank - 1 - d];
    steps[d] = 1;
  }
  CUtensorMap map;
  const CUresult status = encode(
      &map, CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, tensor.rank(), tensor.data, sizes, stride_bytes + 1,
      box_sizes, steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
      CU_TENSOR_MAP_L2_PROMOTION_L2_256B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  expect(status == CUDA_SUCCESS, "the copy engine cannot take boxes of ", box,
         " from this view of ", tensor.shape);
  return map;
}

}  // namespace pop::fast
