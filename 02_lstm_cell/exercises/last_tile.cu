// 02-last-tile: A pipeline that reads too soon
//
// The energy of each column:  out[j] = x[0, j]² + x[1, j]² + ...
//
// It is double buffered: the next tile is copied while this one is added up. It passes on most
// runs, and is off when the GPU is busy. There are two bugs. The width is a multiple of 4.
//
// TODO: find both and fix them, and keep the copy running during the sums.
// Read: docs/02_lstm_cell/pipelines.md#groups-of-copies
// Needs: sm_80, which the emulator imitates
#include "02_lstm_cell/matmul.hpp"
#include "common/context.hpp"
#include "common/gpu/ptx.cuh"

namespace pop::exercise {

using namespace fast;

constexpr int depth = 8, threads = 64;

struct alignas(16) Stage {
  float x[depth][threads];
};

// Zeros arrive for what lies outside x.
__device__ void start_copies(Stage& stage, Matrix x, int tile) {
  for (int i = 4 * threadIdx.x; i < depth * threads; i += 4 * threads) {
    const int t = tile * depth + i / threads, j = blockIdx.x * threads + i % threads;
    const bool inside = x.has(t, j);
    copy_async(&stage.x[i / threads][i % threads], inside ? &x(t, j) : x.data, inside);
  }
}

__global__ void column_energy_kernel(float* out, Matrix x) {
  __shared__ Stage stages[2];
  const int tiles = (x.rows + depth - 1) / depth;
  start_copies(stages[0], x, 0);
  commit_copies();

  float sum = 0;
  for (int tile = 0; tile < tiles; ++tile) {
    if (tile + 1 < tiles) {
      start_copies(stages[(tile + 1) % 2], x, tile + 1);
      commit_copies();
    }
    __syncthreads();
    wait_for_copies<1>();

    for (int i = 0; i < depth; ++i) {
      const float value = stages[tile % 2].x[i][threadIdx.x];
      sum += value * value;
    }
    __syncthreads();  // the next turn starts to overwrite this stage
  }
  const int j = blockIdx.x * threads + threadIdx.x;
  if (j < x.columns) out[j] = sum;
}

void column_energy(Context&, Tensor out, Tensor x) {
  column_energy_kernel<<<blocks_for(x.size(1), threads), threads>>>(out.floats(), as_matrix(x));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
