#include <cmath>

#include "04_attention/sinusoidal.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {
namespace {

// One thread per number. The angle is a double: at position 1,000 a float would leave only four
// right digits after the point. The table is small, so the cost does not matter.
__global__ void sinusoidal_positions_kernel(float* table,  // [positions, width]
                                            int64_t count, int64_t width) {
  const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (i >= count) return;
  const int64_t t = i / width, c = i % width;
  const double angle = t / pow(10000.0, 2.0 * (c / 2) / width);
  table[i] = static_cast<float>(c % 2 == 0 ? sin(angle) : cos(angle));
}

}  // namespace

void sinusoidal_positions(Context&, Tensor table) {
  constexpr int threads = 256;
  sinusoidal_positions_kernel<<<blocks_for(table.count(), threads), threads>>>(
      table.floats(), table.count(), table.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
