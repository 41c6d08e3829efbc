// The plain sum with four floats to a load, and shuffles in place of the tree.
#include "03_training_loop/loss.hpp"
#include "03_training_loop/versions.hpp"
#include "common/buffer.hpp"
#include "common/gpu/warp.cuh"

namespace pop::fast {
namespace {

constexpr int threads = 256;

__global__ void sum_wide_kernel(float* totals, const float* values, int64_t count, Terms terms) {
  const auto term = [terms](float x) { return terms == Terms::squares ? x * x : x; };
  const int64_t first = blockIdx.x * int64_t{threads} + threadIdx.x;
  float sum = first < count % 4 ? term(values[count - 1 - first]) : 0;  // the last few
#pragma unroll 4
  for (int64_t i = first; i < count / 4; i += gridDim.x * int64_t{threads}) {
    const float4 four = reinterpret_cast<const float4*>(values)[i];
    sum += (term(four.x) + term(four.y)) + (term(four.z) + term(four.w));
  }
  sum = block_sum(sum);
  if (threadIdx.x == 0) totals[blockIdx.x] = sum;
}

}  // namespace

void sum_wide(Context& context, Tensor total, Tensor values, Terms terms) {
  const unsigned wanted = blocks_for(values.count(), 16 * threads);
  const unsigned blocks = wanted < 4096 ? wanted : 4096;
  const Scratch totals(context, {blocks});
  sum_wide_kernel<<<blocks, threads>>>(totals.floats(), values.floats(), values.count(), terms);
  CUDA_CHECK_LAUNCH();
  sum_wide_kernel<<<1, threads>>>(total.floats(), totals.floats(), blocks, Terms::values);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::fast
