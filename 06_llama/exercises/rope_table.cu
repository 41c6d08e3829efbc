// 06-rope-table: Every angle, once
//
// 04-rotary called powf, sinf and cosf for every pair of every head. A model works them out once
// for all heads and blocks. Row t of the table is for the position offset.get() + t, where the
// offset counts the tokens that are in the cache already. For pair i:
//
//   angle              = position * frequencies.of_pair(i, half)
//   table[t][i]        = cos(angle)
//   table[t][i + half] = sin(angle)
//
// The launch has a thread for each row and pair. The table must be right at position 100,000 too.
//
// Read: docs/06_llama/2-rope.md#many-pairs
//       docs/06_llama/2-rope.md#on-the-cpu
#include "06_llama/rope.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {
namespace {

__global__ void rope_table_kernel(float* table,  // [length, 2 * half]
                                  RopeFrequencies frequencies, Offset offset, int length,
                                  int half) {
  // TODO: find this thread's t and i, and write its two numbers.
}

}  // namespace

void rope_table(Context&, Tensor table, const RopeFrequencies& frequencies, Offset offset) {
  constexpr int threads = 256;
  rope_table_kernel<<<blocks_for(table.count() / 2, threads), threads>>>(
      table.floats(), frequencies, offset, table.size(0), table.size(1) / 2);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
