// The wait counts groups, so the last turn needs an empty one. And a thread waits only for its own
// copies, so the barrier comes after the wait.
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
    if (tile + 1 < tiles) start_copies(stages[(tile + 1) % 2], x, tile + 1);
    commit_copies();
    wait_for_copies<1>();
    __syncthreads();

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
