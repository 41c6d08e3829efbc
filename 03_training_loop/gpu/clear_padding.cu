#include "03_training_loop/versions.hpp"
#include "common/gpu/cuda.cuh"
#include "common/gpu/elements.hpp"

namespace pop::gpu {
namespace {

// One warp per row; that of a real token leaves at once.
template <class Element>
__global__ void clear_padding_kernel(Element* rows,       // [count, width]
                                     const int* targets,  // [count], or null
                                     int64_t count, int64_t width) {
  const int64_t row = blockIdx.x * int64_t{blockDim.y} + threadIdx.y;
  if (row >= count || (targets && targets[row] != masked)) return;

  for (int64_t i = row * width + threadIdx.x; i < (row + 1) * width; i += warpSize) {
    if (!is_finite(read(rows + i))) write(rows + i, 0);
  }
}

}  // namespace

void clear_padding(Context&, Tensor rows, Tensor targets) {
  const dim3 block(32, 8);
  with_element(rows.type, [&](auto element) {
    using Element = decltype(element);
    clear_padding_kernel<Element><<<blocks_for(rows.size(0), block.y), block>>>(
        rows.as<Element>(), targets.ints(), rows.size(0), rows.size(1));
  });
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
