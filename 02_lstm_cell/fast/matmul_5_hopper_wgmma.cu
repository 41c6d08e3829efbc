// Rung 5: TMA and wgmma. One thread asks the copy engine (TMA) for whole tiles, and with wgmma the
// tensor cores read them straight from shared memory. No thread computes an address or holds a
// factor.
#include "02_lstm_cell/fast/matmul_fragments.cuh"
#include "02_lstm_cell/fast/matmul_hopper_stage.cuh"
#include "02_lstm_cell/matmul.hpp"
#include "02_lstm_cell/versions.hpp"

namespace pop::fast {
namespace {

using namespace hopper;

// [region kernel]
struct Shared {
  Stage stage;
  Barrier full;
};

__global__ void __launch_bounds__(consumers* warpgroup_threads)
    matmul_wgmma_kernel(MatrixOf<bf16> out, const __grid_constant__ Factors factors,
                        MatrixOf<bf16> plus) {
  Shared& shared = aligned_shared<Shared>();
  const int warp = warp_index();
  const int row = blockIdx.y * tile_rows, column = blockIdx.x * tile_columns;
  if (threadIdx.x == 0) {
    shared.full.init(1);
    fence_barrier_init();
  }

  float sums[128] = {};
  for (int step = 0; step < factors.steps; ++step) {
    __syncthreads();  // both warpgroups are done with the stage
    if (threadIdx.x == 0) load_stage(shared.stage, shared.full, factors, row, column, step);
    shared.full.wait(step % 2);
    multiply_stage(sums, shared.stage, warp / 4, step);
    wgmma_wait<0>();
  }
  pin_registers(sums);
#pragma unroll
  for (int j = 0; j < tile_columns / 8; ++j) {
    store_fragment(out, plus, &sums[4 * j], row + 16 * warp, column + 8 * j);
  }
}
// [endregion]

}  // namespace

void matmul_wgmma(Context&, Tensor out, Tensor a, Tensor b, Tensor plus) {
  const dim3 grid(blocks_for(out.size(1), tile_columns), blocks_for(out.size(0), tile_rows));
  constexpr int shared_bytes = shared_bytes_for<Shared>;
  allow_shared_bytes(matmul_wgmma_kernel, shared_bytes);
  matmul_wgmma_kernel<<<grid, consumers * warpgroup_threads, shared_bytes>>>(
      as_matrix<bf16>(out), describe_factors(a, b), as_matrix<bf16>(plus));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::fast
