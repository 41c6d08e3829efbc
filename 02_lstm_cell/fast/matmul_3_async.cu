// Rung 3: asynchronous copies. While the block multiplies one stage of tiles, the next is on its
// way from global memory. Nobody waits for a load, and one barrier a step is enough.
#include "02_lstm_cell/fast/matmul_wide_tiles.cuh"
#include "02_lstm_cell/matmul.hpp"
#include "02_lstm_cell/versions.hpp"
#include "common/gpu/ptx.cuh"

namespace pop::fast {
namespace {

using namespace wide;

// [region kernel]
__global__ void __launch_bounds__(threads, 2)
    matmul_async_kernel(Matrix out, Matrix a, Matrix b, Matrix plus) {
  extern __shared__ Stage stages[];  // two
  const auto start_copies = [&](int step) {
    for_each_piece(stages[step % 2], a, b, step * depth, copy_async);
    commit_copies();
  };

  Sums sums;
  const int steps = (a.columns + depth - 1) / depth;
  start_copies(0);
  for (int step = 0; step < steps; ++step) {
    wait_for_copies<0>();
    __syncthreads();  // this step's stage is whole, and everybody is done with the other
    if (step + 1 < steps) start_copies(step + 1);
    sums.add_matmul(stages[step % 2]);
  }
  sums.store(out, plus);
}
// [endregion]

}  // namespace

void matmul_async(Context&, Tensor out, Tensor a, Tensor b, Tensor plus) {
  const dim3 grid(blocks_for(out.size(1), tile), blocks_for(out.size(0), tile));
  allow_shared_bytes(matmul_async_kernel, 2 * sizeof(Stage));
  matmul_async_kernel<<<grid, threads, 2 * sizeof(Stage)>>>(as_matrix(out), as_matrix(a),
                                                            as_matrix(b), as_matrix(plus));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::fast
