// A row starts at a multiple of 16 bytes only if the rows before it have a multiple of four floats.
// So each row has a head, as well as a tail.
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

  const int to_boundary = (4 - start % 4) % 4;
  const int head = min(to_boundary, width);
  for (int i = threadIdx.x; i < head; i += blockDim.x) row[i] *= factor;

  const int fours = (width - head) / 4;
  float4* wide = reinterpret_cast<float4*>(row + head);
  for (int i = threadIdx.x; i < fours; i += blockDim.x) {
    const float4 four = wide[i];
    wide[i] = make_float4(four.x * factor, four.y * factor, four.z * factor, four.w * factor);
  }
  for (int i = head + 4 * fours + threadIdx.x; i < width; i += blockDim.x) row[i] *= factor;
}

void heat_rows(Context&, Tensor corn, Tensor heat) {
  heat_rows_kernel<<<corn.size(0), 64>>>(corn.floats(), heat.floats(), corn.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
