// Below the ladder: the lookup that most people write first. It is right, and it is slow.
#include "01_embedding/versions.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::fast {
namespace {

// [region kernel]
// One thread per token. At each step the 32 threads of a warp are in 32 different rows.
__global__ void thread_per_token_kernel(float* out, const float* table, const int* ids,
                                        int64_t tokens, int64_t width) {
  const int64_t token = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (token >= tokens) return;

  const float* from = table + ids[token] * width;
  float* to = out + token * width;
  for (int64_t i = 0; i < width; ++i) to[i] = from[i];
}
// [endregion]

}  // namespace

void lookup_thread_per_token(Context&, Tensor out, Tensor table, Tensor ids) {
  const int64_t tokens = out.size(0), width = out.size(1);
  thread_per_token_kernel<<<blocks_for(tokens, 256), 256>>>(out.floats(), table.floats(),
                                                            ids.ints(), tokens, width);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::fast
