// 03-sum: Add up a whole buffer
//
// The batch's loss and the gradient's norm both come from this kernel. Each block leaves one total:
//
//   totals[block] = the sum of that block's share of the values, or of their squares
//
// The grid may have far fewer threads than there are values. Every value must be in exactly one
// share. You may now use the tree in gpu/reduce.cuh: reduce_block<threads>(mine, Add()).
// Read: docs/03_training_loop/2-reductions.md#more-than-one-block
#include "03_training_loop/gpu/reduce.cuh"
#include "03_training_loop/optimizer.hpp"
#include "common/buffer.hpp"

namespace pop::gpu {
namespace {

constexpr int threads = 256;

// Each thread adds up its share of the values, and each block adds up its threads.
__global__ void sum_kernel(float* totals,        // [blocks]
                           const float* values,  // [count]
                           int64_t count, Terms terms) {
  // TODO: add up this thread's values; square them first if terms == Terms::squares.
  // TODO: reduce the block, and let one thread write its total.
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

}  // namespace pop::gpu
