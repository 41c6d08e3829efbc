// 00-refused: Room for a whole row
//
// Mirror each row in place:  corn[row, column] swaps with corn[row, width - 1 - column]
//
// A block keeps its whole row in shared memory. Rows have up to 16,000 floats, which every GPU from
// the T4 on can hold. There are two bugs, and the second shows only with long rows.
//
// TODO: find both and fix them.
// Read: docs/00_popcorn/occupancy.md#shared-memory-chosen-at-the-launch
// Needs: sm_75, which the emulator imitates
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
  mirror_kernel<<<rows, 256, width>>>(corn.floats(), width);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
