// 05-fuse: Read it once
//
// Add a branch to the stream, and scale the sum by the root of its mean square:
//
//   sum    = stream + branch
//   normed = sum / sqrt(average(sum²) + norm_epsilon)
//
// Three kernels do that, and each fetches again what the one before has stored.
//
// TODO: use one launch, load each input once, and store only the two results. A row has at most 256
// numbers.
// Read: docs/05_gpt_mini/7-precision-and-fusion.md#fusion
#include "05_gpt_mini/layer_norm.hpp"
#include "common/buffer.hpp"
#include "common/gpu/cuda.cuh"
#include "common/gpu/warp.cuh"

namespace pop::exercise {

__global__ void add_kernel(float* sum, const float* stream, const float* branch, int64_t count) {
  const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (i < count) sum[i] = stream[i] + branch[i];
}

__global__ void measure_kernel(float* scales, const float* sum, int64_t rows, int width) {
  const int64_t row = blockIdx.x * int64_t{blockDim.y} + threadIdx.y;
  if (row >= rows) return;
  float squares = 0;
  for (int i = threadIdx.x; i < width; i += warpSize) {
    const float value = sum[row * width + i];
    squares += value * value;
  }
  const float scale = 1 / sqrtf(warp_sum(squares) / width + norm_epsilon);
  if (threadIdx.x == 0) scales[row] = scale;
}

__global__ void rescale_kernel(float* normed, const float* sum, const float* scales, int64_t count,
                               int width) {
  const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (i < count) normed[i] = sum[i] * scales[i / width];
}

// All four are [rows, width].
void add_and_norm(Context& context, Tensor sum, Tensor normed, Tensor stream, Tensor branch) {
  const int64_t rows = sum.size(0), count = sum.count();
  const int width = sum.size(1);
  const Scratch scales(context, {rows});
  add_kernel<<<blocks_for(count, 256), 256>>>(sum.floats(), stream.floats(), branch.floats(),
                                              count);
  measure_kernel<<<blocks_for(rows, 8), dim3(32, 8)>>>(scales.floats(), sum.floats(), rows, width);
  rescale_kernel<<<blocks_for(count, 256), 256>>>(normed.floats(), sum.floats(), scales.floats(),
                                                  count, width);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
