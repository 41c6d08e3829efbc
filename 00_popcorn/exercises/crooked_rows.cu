// 00-crooked-rows: Only the first row is straight
//
// Each row of the pan has its own heat:  corn[row, column] *= heat[row]
//
// It was tested with rows of 768 floats. With rows of 50,257, the GPU stops with "misaligned
// address".
//
// TODO: fix it, and keep the wide accesses: at most six floats of a row may go singly.
// Read: docs/00_popcorn/5-ladder.md#rung-2-wide-loads
// Needs: sm_75, which the emulator imitates
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

// One block for each row. `corn` starts at a multiple of 16 bytes.
__global__ void heat_rows_kernel(float* corn,        // [rows, width]
                                 const float* heat,  // [rows]
                                 int width) {
  const int64_t start = blockIdx.x * int64_t{width};
  float* row = corn + start;
  const float factor = heat[blockIdx.x];

  const int fours = width / 4;
  float4* wide = reinterpret_cast<float4*>(row);
  for (int i = threadIdx.x; i < fours; i += blockDim.x) {
    const float4 four = wide[i];
    wide[i] = make_float4(four.x * factor, four.y * factor, four.z * factor, four.w * factor);
  }
  for (int i = 4 * fours + threadIdx.x; i < width; i += blockDim.x) row[i] *= factor;
}

void heat_rows(Context&, Tensor corn, Tensor heat) {
  heat_rows_kernel<<<corn.size(0), 64>>>(corn.floats(), heat.floats(), corn.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
