// The launch counts shared memory in bytes, and a kernel must ask before it gets over 48 KiB.
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

__global__ void mirror_kernel(float* corn, int width) {
  extern __shared__ float kept[];
  float* row = corn + blockIdx.x * int64_t{width};
  for (int i = threadIdx.x; i < width; i += blockDim.x) kept[i] = row[i];
  __syncthreads();
  for (int i = threadIdx.x; i < width; i += blockDim.x) row[i] = kept[width - 1 - i];
}

void mirror(Context&, Tensor corn) {
  const int rows = corn.size(0), width = corn.size(1);
  const int bytes = width * sizeof(float);
  allow_shared_bytes(mirror_kernel, bytes);
  mirror_kernel<<<rows, 256, bytes>>>(corn.floats(), width);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
