// 04-one-walk: The denominator in one walk
#include <cfloat>
#include <cmath>

#include "common/context.hpp"
#include "common/gpu/warp.cuh"

namespace pop::exercise {

// A block is one warp, and takes one row.
__global__ void log_sums_kernel(float* log_sums, const float* scores, int keys) {
  const float* row = scores + blockIdx.x * int64_t{keys};
  float mine = -FLT_MAX, sum = 0;  // this lane's largest score, and its sum measured from that
  for (int j = threadIdx.x; j < keys; j += warpSize) {
    const float score = row[j], raised = fmaxf(mine, score);
    sum = sum * expf(mine - raised) + expf(score - raised);
    mine = raised;
  }
  // The lanes' sums can be added only once they are measured from the same maximum.
  const float largest = warp_max(mine);
  sum = warp_sum(sum * expf(mine - largest));
  if (threadIdx.x == 0) log_sums[blockIdx.x] = largest + logf(sum);
}

void find_log_sums(Context&, Tensor log_sums, Tensor scores) {
  log_sums_kernel<<<blocks_for(scores.size(0), 1), 32>>>(log_sums.floats(), scores.floats(),
                                                         scores.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
