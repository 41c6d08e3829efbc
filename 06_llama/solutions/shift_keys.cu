// Every key that moves goes back by the same distance, so all are rotated by minus the angles of
// one row of the table. Row 0 rotates nothing.
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

__global__ void shift_keys_kernel(float* moved,        // [tokens - dropped, heads, 2 * half]
                                  const float* keys,   // [tokens, heads, 2 * half]
                                  const float* table,  // [tokens, 2 * half]: cosines, then sines
                                  int64_t pairs, int heads, int half, int kept, int dropped) {
  const int64_t pair = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (pair >= pairs) return;
  const int64_t head = pair / half, t = head / heads;  // `head` counts through all of `moved`
  const int i = pair % half;

  const int64_t distance = t < kept ? 0 : dropped;
  const float* angles = table + distance * 2 * half;
  const float cosine = angles[i], sine = -angles[i + half];

  const float* from = keys + (head + distance * heads) * 2 * half;
  float* to = moved + head * 2 * half;
  to[i] = from[i] * cosine - from[i + half] * sine;
  to[i + half] = from[i] * sine + from[i + half] * cosine;
}

void shift_keys(Context&, Tensor moved, Tensor keys, Tensor table, int kept) {
  const int64_t pairs = moved.count() / 2;
  const int dropped = keys.size(0) - moved.size(0);
  shift_keys_kernel<<<blocks_for(pairs, 128), 128>>>(moved.floats(), keys.floats(), table.floats(),
                                                     pairs, keys.size(1), keys.size(2) / 2, kept,
                                                     dropped);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
