#include "03_training_loop/gpu/reduce.cuh"
#include "03_training_loop/optimizer.hpp"
#include "common/buffer.hpp"

namespace pop::gpu {
namespace {

constexpr int threads = 256;

// [region kernel]
// Each thread adds up its share of the values, and each block adds up its threads.
__global__ void sum_kernel(float* totals,        // [blocks]
                           const float* values,  // [count]
                           int64_t count, Terms terms) {
  float sum = 0;
  const int64_t stride = gridDim.x * int64_t{threads};
  for (int64_t i = blockIdx.x * int64_t{threads} + threadIdx.x; i < count; i += stride) {
    const float x = values[i];
    sum += terms == Terms::squares ? x * x : x;
  }
  sum = reduce_block<threads>(sum, Add());
  if (threadIdx.x == 0) totals[blockIdx.x] = sum;
}

}  // namespace

// Blocks cannot wait for each other, so a second launch adds up their totals. An atomicAdd from
// each block would save that launch, but its order, and so its rounding, would differ every time.
void sum(Context& context, Tensor total, Tensor values, Terms terms) {
  const unsigned wanted = blocks_for(values.count(), 4 * threads);
  const unsigned blocks = wanted < 1024 ? wanted : 1024;
  const Scratch totals(context, {blocks});
  sum_kernel<<<blocks, threads>>>(totals.floats(), values.floats(), values.count(), terms);
  CUDA_CHECK_LAUNCH();
  sum_kernel<<<1, threads>>>(total.floats(), totals.floats(), blocks, Terms::values);
  CUDA_CHECK_LAUNCH();
}
// [endregion]

}  // namespace pop::gpu
