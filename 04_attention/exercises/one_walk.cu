// 04-one-walk: The denominator in one walk
//
//   log_sums[row] = log(sum over j of exp(scores[row][j]))
//
// This is the number that flash attention saves. The kernel walks along each row twice: once for
// the largest score, and once for the sum. Flash attention cannot, since it forgets a score after
// use.
//
// TODO: get the same result with one load of each score. Scores may be in the thousands.
// Read: docs/04_attention/6-flash.md#the-online-softmax
#include <cfloat>
#include <cmath>

#include "common/context.hpp"
#include "common/gpu/warp.cuh"

namespace pop::exercise {

// A block is one warp, and takes one row.
__global__ void log_sums_kernel(float* log_sums, const float* scores, int keys) {
  const float* row = scores + blockIdx.x * int64_t{keys};
  float largest = -FLT_MAX, sum = 0;
  for (int j = threadIdx.x; j < keys; j += warpSize) largest = fmaxf(largest, row[j]);
  largest = warp_max(largest);
  for (int j = threadIdx.x; j < keys; j += warpSize) sum += expf(row[j] - largest);
  sum = warp_sum(sum);
  if (threadIdx.x == 0) log_sums[blockIdx.x] = largest + logf(sum);
}

void find_log_sums(Context&, Tensor log_sums, Tensor scores) {
  log_sums_kernel<<<blocks_for(scores.size(0), 1), 32>>>(log_sums.floats(), scores.floats(),
                                                         scores.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
