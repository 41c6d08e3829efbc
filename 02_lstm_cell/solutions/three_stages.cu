// Every turn commits one group, if need be an empty one. So "all but the newest group" is always
// "up to this turn's tile".
#include "02_lstm_cell/matmul.hpp"
#include "common/context.hpp"
#include "common/gpu/ptx.cuh"

namespace pop::exercise {

using namespace fast;

constexpr int stages = 3, depth = 8, threads = 64;

struct alignas(16) Stage {
  float x[depth][threads];
};

// Starts this thread's share of the copies of one tile. It does not commit them.
__device__ void start_copies(Stage& stage, Matrix x, int tile) {
  for (int i = 4 * threadIdx.x; i < depth * threads; i += 4 * threads) {
    const int t = tile * depth + i / threads, j = blockIdx.x * threads + i % threads;
    if (x.has(t, j)) copy_async(&stage.x[i / threads][i % threads], &x(t, j));
  }
}

// Takes this thread's column through one tile, and returns the new state.
__device__ float advance(Matrix out, const Stage& stage, int tile, float state, float decay) {
  const int j = blockIdx.x * threads + threadIdx.x;
  for (int i = 0; i < depth && out.has(tile * depth + i, j); ++i) {
    state = decay * state + stage.x[i][threadIdx.x];
    out(tile * depth + i, j) = state;
  }
  return state;
}

__global__ void fading_sums_kernel(Matrix out, Matrix x, float decay) {
  __shared__ Stage ring[stages];
  const int tiles = (x.rows + depth - 1) / depth;
  const auto start = [&](int tile) {
    if (tile < tiles) start_copies(ring[tile % stages], x, tile);
    commit_copies();  // even if there is nothing in the group
  };

  float state = 0;
  for (int tile = 0; tile < stages - 1; ++tile) start(tile);
  for (int tile = 0; tile < tiles; ++tile) {
    wait_for_copies<stages - 2>();
    __syncthreads();
    start(tile + stages - 1);
    state = advance(out, ring[tile % stages], tile, state, decay);
  }
}

void fading_sums(Context&, Tensor out, Tensor x, float decay) {
  fading_sums_kernel<<<blocks_for(x.size(1), threads), threads>>>(as_matrix(out), as_matrix(x),
                                                                  decay);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
