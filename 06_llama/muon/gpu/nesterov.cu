#include "06_llama/muon/operations.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {
namespace {

// [region kernel]
// One thread per weight of one matrix. `g` and `m` may be transposed views, and `d` is dense.
__global__ void nesterov_kernel(Matrix d, Matrix m, Matrix g, float mu, const float* squared_norm,
                                const UpdateSettings* settings) {
  const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  const int64_t row = i / d.columns, column = i % d.columns;
  if (row >= d.rows) return;
  if (!is_finite(*squared_norm)) {
    d(row, column) = 0;
    return;
  }

  const float gradient = clip_factor(*squared_norm, settings->clip) * g(row, column);
  const float mean = mu * m(row, column) + (1 - mu) * gradient;
  m(row, column) = mean;
  d(row, column) = mu * mean + (1 - mu) * gradient;
}
// [endregion]

}  // namespace

void nesterov(Context&, Tensor direction, const MuonMatrix& matrix, const MuonStep& step) {
  nesterov_kernel<<<blocks_for(direction.count(), 256), 256>>>(
      as_matrix(direction), as_matrix(matrix.means), as_matrix(matrix.gradients), step.momentum,
      step.squared_norm.floats(), step.settings.as<UpdateSettings>());
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
