// A group is a run of neighbouring heads, since that is how the published weights were trained. And
// a key that is used several times gets the sum of the gradients, not their mean.
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

// One thread per number of `copies`.
__global__ void hand_out_kernel(float* copies,      // [tokens, heads, size]
                                const float* keys,  // [tokens, kv_heads, size]
                                int64_t count, int heads, int kv_heads, int size) {
  const int64_t at = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (at >= count) return;
  const int64_t token = at / size / heads, head = at / size % heads, i = at % size;

  const int64_t kv_head = head / (heads / kv_heads);
  copies[at] = keys[(token * kv_heads + kv_head) * size + i];
}

// One thread per number of `d_keys`.
__global__ void take_back_kernel(float* d_keys,          // [tokens, kv_heads, size]
                                 const float* d_copies,  // [tokens, heads, size]
                                 int64_t count, int heads, int kv_heads, int size) {
  const int64_t at = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (at >= count) return;
  const int64_t token = at / size / kv_heads, kv_head = at / size % kv_heads, i = at % size;

  const int group = heads / kv_heads;
  float sum = 0;
  for (int member = 0; member < group; ++member) {
    const int64_t head = kv_head * group + member;
    sum += d_copies[(token * heads + head) * size + i];
  }
  d_keys[at] = sum;
}

void groups_both_ways(Context&, Tensor copies, Tensor d_keys, Tensor d_copies, Tensor keys) {
  const int heads = copies.size(1), kv_heads = keys.size(1), size = keys.size(2);
  hand_out_kernel<<<blocks_for(copies.count(), 128), 128>>>(copies.floats(), keys.floats(),
                                                            copies.count(), heads, kv_heads, size);
  take_back_kernel<<<blocks_for(keys.count(), 128), 128>>>(d_keys.floats(), d_copies.floats(),
                                                           keys.count(), heads, kv_heads, size);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
