// The bits of a float count up with its size, so one addition of whole numbers decides and rounds.
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

__global__ void round_by_chance_kernel(float* x, const int* noise, int64_t n) {
  const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (i >= n || isnan(x[i])) return;
  const uint32_t bits = __float_as_uint(x[i]) + noise[i];
  x[i] = __uint_as_float(bits & 0xffff0000);
}

void round_by_chance(Context&, Tensor x, Tensor noise) {
  round_by_chance_kernel<<<blocks_for(x.count(), 256), 256>>>(x.floats(), noise.ints(), x.count());
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
