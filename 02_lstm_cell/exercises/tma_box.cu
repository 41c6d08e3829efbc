// 02-tma-box: Order a box from the copy engine
//
// Transpose a matrix of bf16, and widen it:  out[column, row] = in[row, column]
//
// No thread may load from `in`. Have the TMA bring each block its box of 64 × 64, with Barrier and
// load_box of common/gpu/hopper.cuh. The box arrives swizzled.
//
// Read: docs/02_lstm_cell/hopper.md#tma
// Needs: sm_90a, which the emulator imitates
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
  // TODO: set up the barrier, order the box, and wait for it.
}

// The number that was at (top + row, left + column) of the matrix.
__device__ float element(const Shared& shared, int row, int column) {
  return 0;  // TODO: find it in shared.box, and widen it with __bfloat162float.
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
