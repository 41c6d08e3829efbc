// The row waits in the warp's registers while its scale is worked out. The course's tuned norm does
// the same, with wide loads.
#include "05_gpt_mini/layer_norm.hpp"
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"
#include "common/gpu/warp.cuh"

namespace pop::exercise {

constexpr int per_lane = 256 / 32;

__global__ void add_and_norm_kernel(float* sum, float* normed, const float* stream,
                                    const float* branch, int64_t rows, int width) {
  const int64_t row = blockIdx.x * int64_t{blockDim.y} + threadIdx.y;
  if (row >= rows) return;

  float kept[per_lane] = {}, squares = 0;
  for (int j = 0; j < per_lane; ++j) {
    const int i = 32 * j + threadIdx.x;
    if (i < width) kept[j] = stream[row * width + i] + branch[row * width + i];
    squares += kept[j] * kept[j];
  }
  const float scale = 1 / sqrtf(warp_sum(squares) / width + norm_epsilon);

  for (int j = 0; j < per_lane; ++j) {
    const int i = 32 * j + threadIdx.x;
    if (i >= width) break;
    sum[row * width + i] = kept[j];
    normed[row * width + i] = kept[j] * scale;
  }
}

// All four are [rows, width].
void add_and_norm(Context&, Tensor sum, Tensor normed, Tensor stream, Tensor branch) {
  add_and_norm_kernel<<<blocks_for(sum.size(0), 8), dim3(32, 8)>>>(
      sum.floats(), normed.floats(), stream.floats(), branch.floats(), sum.size(0), sum.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
