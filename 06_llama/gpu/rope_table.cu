#include "06_llama/rope.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {
namespace {

// [region kernel]
// One thread per position and pair. Doubles are slow on a GPU, but the table is small, and at
// position 100,000 an angle in a float is only good to a few thousandths of a radian.
__global__ void rope_table_kernel(float* table,  // [length, 2 * half]
                                  RopeFrequencies frequencies, Offset offset, int length,
                                  int half) {
  const int64_t pair = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (pair >= int64_t{length} * half) return;
  const int64_t t = pair / half;
  const int i = pair % half;

  const double angle = (offset.get() + t) * frequencies.of_pair(i, half);
  table[t * 2 * half + i] = cos(angle);
  table[t * 2 * half + i + half] = sin(angle);
}
// [endregion]

}  // namespace

void rope_table(Context&, Tensor table, const RopeFrequencies& frequencies, Offset offset) {
  constexpr int threads = 256;
  rope_table_kernel<<<blocks_for(table.count() / 2, threads), threads>>>(
      table.floats(), frequencies, offset, table.size(0), table.size(1) / 2);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
