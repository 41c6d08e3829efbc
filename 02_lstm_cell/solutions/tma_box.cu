// One thread orders the box, and all wait at the barrier that counts its bytes.
#include "02_lstm_cell/matmul.hpp"
#include "common/context.hpp"
#include "common/gpu/hopper.cuh"

namespace pop::exercise {

using namespace fast;

constexpr int side = 64, threads = 128;

struct Shared {
  bf16 box[side][side];
  Barrier full;
};

// For the whole block. When it returns, the box whose corner is (top, left) has arrived.
__device__ void fetch_box(Shared& shared, const CUtensorMap& map, int top, int left) {
  if (threadIdx.x == 0) {
    shared.full.init(1);
    fence_barrier_init();
  }
  __syncthreads();  // nobody may wait at a barrier that is not set up yet
  if (threadIdx.x == 0) {
    shared.full.arrive_and_expect(sizeof shared.box);
    load_box(shared.box, map, top, left, shared.full);
  }
  shared.full.wait(0);
}

// The number that was at (top + row, left + column) of the matrix.
__device__ float element(const Shared& shared, int row, int column) {
  const int place = (column / 8) ^ (row % 8);
  return __bfloat162float(shared.box[row][8 * place + column % 8]);
}

__global__ void transpose_boxes_kernel(Matrix out, const __grid_constant__ CUtensorMap map) {
  Shared& shared = aligned_shared<Shared>();
  const int top = blockIdx.y * side, left = blockIdx.x * side;
  fetch_box(shared, map, top, left);
  for (int i = threadIdx.x; i < side * side; i += threads) {
    const int row = i % side, column = i / side;
    if (out.has(left + column, top + row))
      out(left + column, top + row) = element(shared, row, column);
  }
}

void transpose_boxes(Context&, Tensor out, Tensor in) {
  const dim3 grid(blocks_for(in.size(1), side), blocks_for(in.size(0), side));
  const CUtensorMap map = tensor_map(in, {side, side});
  constexpr int bytes = shared_bytes_for<Shared>;
  transpose_boxes_kernel<<<grid, threads, bytes>>>(as_matrix(out), map);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
