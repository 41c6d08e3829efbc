// Under a causal mask, no earlier token has seen the whole text. Taking position context - 1
// instead would make the answer depend on how much padding the batch happened to need.
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"
#include "common/gpu/warp.cuh"

namespace pop::exercise {

// One block of one warp for each class (x) of each sequence (y).
__global__ void classify_kernel(float* logits, const float* hidden, const int* lengths,
                                const float* weights, const float* bias, int64_t context,
                                int64_t width) {
  const int64_t c = blockIdx.x, sequence = blockIdx.y;
  const float* last = hidden + (sequence * context + lengths[sequence] - 1) * width;
  float sum = 0;
  for (int64_t i = threadIdx.x; i < width; i += warpSize) sum += last[i] * weights[c * width + i];
  sum = warp_sum(sum);
  if (threadIdx.x == 0) logits[sequence * gridDim.x + c] = sum + bias[c];
}

void classify(Context&,
              Tensor logits,   // [batch, classes]
              Tensor hidden,   // [batch, context, width]
              Tensor lengths,  // [batch], lengths.ints()
              Tensor weights,  // [classes, width]
              Tensor bias) {   // [classes]
  const dim3 grid(logits.size(1), logits.size(0));
  classify_kernel<<<grid, 32>>>(logits.floats(), hidden.floats(), lengths.ints(), weights.floats(),
                                bias.floats(), hidden.size(1), hidden.size(2));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
