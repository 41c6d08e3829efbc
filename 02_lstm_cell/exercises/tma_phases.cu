// 02-tma-phases: Right for one box
//
// The sum of each row:  out[row] = x[row, 0] + x[row, 1] + ...
//
// A block goes along its 64 rows, a box at a time. With 64 columns it is right. With more, the sums
// are wrong, or the kernel never ends. There are two bugs.
//
// TODO: find both and fix them.
// Read: docs/02_lstm_cell/hopper.md#mbarriers
// Needs: sm_90a, which the emulator imitates
#include "common/context.hpp"
#include "common/gpu/hopper.cuh"

namespace pop::exercise {

using namespace fast;

constexpr int side = 64;  // also the threads in a block: one for each row

struct Shared {
  bf16 box[side][side];
  Barrier full;
};

__global__ void box_row_sums_kernel(float* out, const __grid_constant__ CUtensorMap map, int rows,
                                    int columns) {
  Shared& shared = aligned_shared<Shared>();
  const int top = blockIdx.x * side;
  if (threadIdx.x == 0) {
    shared.full.init(1);
    fence_barrier_init();
  }

  float sum = 0;
  for (int step = 0; step * side < columns; ++step) {
    __syncthreads();  // the barrier is set up, and everybody is done with the box
    if (threadIdx.x == 0) {
      const int width = min(side, columns - step * side);
      shared.full.arrive_and_expect(side * width * sizeof(bf16));
      load_box(shared.box, map, top, step * side, shared.full);
    }
    shared.full.wait(0);

    // The swizzle only reorders a row, which a sum does not mind.
    for (int i = 0; i < side; ++i) sum += __bfloat162float(shared.box[threadIdx.x][i]);
  }
  const int row = top + threadIdx.x;
  if (row < rows) out[row] = sum;
}

void box_row_sums(Context&, Tensor out, Tensor x) {
  const int rows = x.size(0), columns = x.size(1), bytes = shared_bytes_for<Shared>;
  const CUtensorMap map = tensor_map(x, {side, side});
  box_row_sums_kernel<<<blocks_for(rows, side), side, bytes>>>(out.floats(), map, rows, columns);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
