// 04-add-positions: Tell each token where it stands
//
//   x[sequence][t][c] += table[offset.get() + t][c]
//
// One thread for each of the `count` numbers of x. While a model writes, the offset lies in
// global memory, where the host cannot check it. So if a row is outside the table, add NAN instead.
//
// Read: docs/04_attention/3-positions.md#attention-cannot-see-order
#include <cmath>

#include "04_attention/positions.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {

__global__ void add_positions_kernel(float* x,            // [batch, length, width]
                                     const float* table,  // [positions, width]
                                     int64_t count, int64_t length, int64_t width,
                                     int64_t positions, Offset offset) {
  // TODO: find this thread's number of x, and from that its t and c.
  // TODO: add the table's number to it.
}

void add_positions(Context&, Tensor x, Tensor table, Offset offset) {
  constexpr int threads = 256;
  add_positions_kernel<<<blocks_for(x.count(), threads), threads>>>(
      x.floats(), table.floats(), x.count(), x.size(1), x.size(2), table.size(0), offset);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
