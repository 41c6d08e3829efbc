// The diagonal also runs through the tiles whose corner is on it. And a lane's first two sums are
// neighbours in one row.
#include "02_lstm_cell/matmul.hpp"
#include "common/context.hpp"
#include "common/gpu/ptx.cuh"

namespace pop::exercise {

using namespace fast;

// `scores` are this lane's share of 16 queries from `top` on, and 8 keys from `left` on.
__device__ void hide_future(float (&scores)[4], int top, int left, int lane) {
  const bool has_future = left + 7 > top;
  if (!has_future) return;  // most tiles are spared the work
  for (int i = 0; i < 4; ++i) {
    const int query = top + lane / 4 + 8 * (i / 2);
    const int key = left + 2 * (lane % 4) + i % 2;
    if (key > query) scores[i] = -INFINITY;
  }
}

__device__ uint32_t load_pair(MatrixOf<bf16> from, int row, int column) {
  return row < from.rows ? *from.at<uint32_t>(row, column) : 0;
}

__device__ void store_pair(Matrix out, int row, int column, const float* pair) {
  if (out.has(row, column)) out(row, column) = pair[0];
  if (out.has(row, column + 1)) out(row, column + 1) = pair[1];
}

// A block is one warp, and makes one tile.
__global__ void causal_scores_kernel(Matrix out, MatrixOf<bf16> q, MatrixOf<bf16> k) {
  const int top = 16 * blockIdx.y, left = 8 * blockIdx.x, lane = threadIdx.x;
  const int r = lane / 4, c = 2 * (lane % 4);
  const uint32_t from_q[4] = {load_pair(q, top + r, c), load_pair(q, top + r + 8, c),
                              load_pair(q, top + r, c + 8), load_pair(q, top + r + 8, c + 8)};
  float scores[4] = {};
  mma_16x8x16(scores, from_q, load_pair(k, left + r, c), load_pair(k, left + r, c + 8));
  hide_future(scores, top, left, lane);
  store_pair(out, top + r, left + c, scores);
  store_pair(out, top + r + 8, left + c, scores + 2);
}

void causal_scores(Context&, Tensor out, Tensor q, Tensor k) {
  const dim3 grid(blocks_for(k.size(0), 8), blocks_for(q.size(0), 16));
  causal_scores_kernel<<<grid, 32>>>(as_matrix(out), as_matrix<bf16>(q), as_matrix<bf16>(k));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
