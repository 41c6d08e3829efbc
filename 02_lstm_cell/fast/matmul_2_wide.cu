// Rung 2: wide loads. Every load and store moves four floats, in global and in shared memory alike,
// so far more of the instructions that an SM issues are multiply-adds.
#include "02_lstm_cell/fast/matmul_wide_tiles.cuh"
#include "02_lstm_cell/matmul.hpp"
#include "02_lstm_cell/versions.hpp"

namespace pop::fast {
namespace {

using namespace wide;

// [region kernel]
__global__ void __launch_bounds__(threads, 2)
    matmul_wide_kernel(Matrix out, Matrix a, Matrix b, Matrix plus) {
  __shared__ Stage stage;
  Sums sums;
  for (int first = 0; first < a.columns; first += depth) {
    for_each_piece(stage, a, b, first, [](float* to, const float4* from, bool inside) {
      *reinterpret_cast<float4*>(to) = inside ? *from : float4{};
    });
    __syncthreads();
    sums.add_matmul(stage);
    __syncthreads();
  }
  sums.store(out, plus);
}
// [endregion]

}  // namespace

void matmul_wide(Context&, Tensor out, Tensor a, Tensor b, Tensor plus) {
  const dim3 grid(blocks_for(out.size(1), tile), blocks_for(out.size(0), tile));
  matmul_wide_kernel<<<grid, threads>>>(as_matrix(out), as_matrix(a), as_matrix(b),
                                        as_matrix(plus));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::fast
