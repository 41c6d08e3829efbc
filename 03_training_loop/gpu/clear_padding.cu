#include "03_training_loop/versions.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {
namespace {

// One warp per row; that of a real token leaves at once. A number is NaN or infinite if all eight
// bits of its exponent are set, and they follow the sign in f32 and in bf16 alike.
template <class Bits>
__global__ void clear_padding_kernel(Bits* rows,          // [count, width]
                                     const int* targets,  // [count], or null
                                     int64_t count, int64_t width) {
  const int64_t row = blockIdx.x * int64_t{blockDim.y} + threadIdx.y;
  if (row >= count || (targets && targets[row] != masked)) return;

  constexpr Bits exponent = 0xff << (8 * sizeof(Bits) - 9);
  for (int64_t i = row * width + threadIdx.x; i < (row + 1) * width; i += warpSize) {
    if ((rows[i] & exponent) == exponent) rows[i] = 0;
  }
}

template <class Bits>
void launch(Tensor rows, Tensor targets) {
  const dim3 block(32, 8);
  clear_padding_kernel<Bits><<<blocks_for(rows.size(0), block.y), block>>>(
      rows.as<Bits>(), targets.ints(), rows.size(0), rows.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace

void clear_padding(Context&, Tensor rows, Tensor targets) {
  (rows.type == Type::f32 ? launch<uint32_t> : launch<uint16_t>)(rows, targets);
}

}  // namespace pop::gpu
