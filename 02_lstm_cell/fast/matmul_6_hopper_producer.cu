// Rung 6: warp specialization. A producer keeps a ring of stages full while the consumers multiply.
// They meet only at the ring's barriers, so copying and arithmetic never take turns.
#include "02_lstm_cell/fast/matmul_fragments.cuh"
#include "02_lstm_cell/fast/matmul_hopper_stage.cuh"
#include "02_lstm_cell/matmul.hpp"
#include "02_lstm_cell/versions.hpp"

namespace pop::fast {
namespace {

using namespace hopper;

constexpr int threads = 32 * (consumer_warps + 1);

// [region kernel]
__global__ void __launch_bounds__(threads)
    matmul_producer_kernel(MatrixOf<bf16> out, const __grid_constant__ Factors factors,
                           MatrixOf<bf16> plus) {
  Ring& ring = aligned_shared<Ring>();
  const int warp = warp_index(), lane = threadIdx.x % 32;
  const int row = blockIdx.y * tile_rows, column = blockIdx.x * tile_columns;
  if (threadIdx.x == 0) ring.init(consumer_warps);
  __syncthreads();

  if (warp == consumer_warps) {  // the producer
    for (int step = 0; lane == 0 && step < factors.steps; ++step) {
      const int slot = Ring::slot(step);
      ring.wait_until_empty(step);
      load_stage(ring.stages[slot], ring.full[slot], factors, row, column, step);
    }
    return;
  }

  float sums[128] = {};
  for (int step = 0; step < factors.steps; ++step) {
    ring.wait_until_full(step);
    multiply_stage(sums, ring.stages[Ring::slot(step)], warp / 4, step);
    wgmma_wait<1>();  // only for the step before: this one's wgmma keeps running
    if (step > 0 && lane == 0) ring.empty[Ring::slot(step - 1)].arrive();
  }
  wgmma_wait<0>();
  pin_registers(sums);
#pragma unroll
  for (int j = 0; j < tile_columns / 8; ++j) {
    store_fragment(out, plus, &sums[4 * j], row + 16 * warp, column + 8 * j);
  }
}
// [endregion]

}  // namespace

void matmul_producer(Context&, Tensor out, Tensor a, Tensor b, Tensor plus) {
  const dim3 grid(blocks_for(out.size(1), tile_columns), blocks_for(out.size(0), tile_rows));
  constexpr int shared_bytes = shared_bytes_for<Ring>;
  allow_shared_bytes(matmul_producer_kernel, shared_bytes);
  matmul_producer_kernel<<<grid, threads, shared_bytes>>>(
      as_matrix<bf16>(out), describe_factors(a, b), as_matrix<bf16>(plus));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::fast
