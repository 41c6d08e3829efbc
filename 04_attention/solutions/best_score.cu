// A lane keeps a maximum for each of its two rows. A row lies in four neighbouring lanes, so two
// shuffles finish it.
#include "02_lstm_cell/matmul.hpp"
#include "common/context.hpp"
#include "common/gpu/ptx.cuh"
#include "common/gpu/warp.cuh"

namespace pop::exercise {

using namespace fast;

__device__ uint32_t load_pair(MatrixOf<bf16> from, int row, int column) {
  return row < from.rows ? *from.at<uint32_t>(row, column) : 0;
}

// For a whole warp: the scores of 16 queries from `top` on, and 8 keys from `left` on, laid out as
// the sums of an mma. A query or a key that does not exist gives 0. The head's size is 16.
__device__ void score_tile(float (&scores)[4], MatrixOf<bf16> q, MatrixOf<bf16> k, int top,
                           int left) {
  const int r = threadIdx.x / 4, c = 2 * (threadIdx.x % 4);
  const uint32_t from_q[4] = {load_pair(q, top + r, c), load_pair(q, top + r + 8, c),
                              load_pair(q, top + r, c + 8), load_pair(q, top + r + 8, c + 8)};
  for (float& score : scores) score = 0;
  mma_16x8x16(scores, from_q, load_pair(k, left + r, c), load_pair(k, left + r, c + 8));
}

// A block is one warp, and takes 16 queries. There are q.rows queries and k.rows keys.
__global__ void best_scores_kernel(float* best, MatrixOf<bf16> q, MatrixOf<bf16> k) {
  const int top = 16 * blockIdx.x, lane = threadIdx.x;
  float largest[2] = {-INFINITY, -INFINITY};
  for (int left = 0; left < k.rows; left += 8) {
    float scores[4];
    score_tile(scores, q, k, top, left);
    for (int i = 0; i < 4; ++i) {
      const int key = left + 2 * (lane % 4) + i % 2;
      if (key < k.rows) largest[i / 2] = fmaxf(largest[i / 2], scores[i]);
    }
  }
  for (int half = 0; half < 2; ++half) {
    const float of_row = warp_max(largest[half], 4);
    const int query = top + lane / 4 + 8 * half;
    if (lane % 4 == 0 && query < q.rows) best[query] = of_row;
  }
}

void best_scores(Context&, Tensor best, Tensor q, Tensor k) {
  best_scores_kernel<<<blocks_for(q.size(0), 16), 32>>>(best.floats(), as_matrix<bf16>(q),
                                                        as_matrix<bf16>(k));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
