// Each use of an mbarrier is a new phase, and a wait names its parity. A box always counts in full,
// zeros included.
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
      shared.full.arrive_and_expect(sizeof shared.box);
      load_box(shared.box, map, top, step * side, shared.full);
    }
    shared.full.wait(step % 2);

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
