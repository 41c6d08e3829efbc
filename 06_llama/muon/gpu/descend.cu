#include "06_llama/muon/operations.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {
namespace {

// One thread per weight of one matrix. `w` and `g` may be transposed views, and `d` is dense.
__global__ void descend_kernel(Matrix w, Matrix g, Matrix d, float lr_factor, float gain,
                               const float* squared_norm, const UpdateSettings* s) {
  const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  const int64_t row = i / d.columns, column = i % d.columns;
  if (row >= d.rows) return;

  const float lr = is_finite(*squared_norm) ? lr_factor * s->lr : 0;
  w(row, column) -= lr * (gain * d(row, column) + s->weight_decay * w(row, column));
  g(row, column) = 0;
}

}  // namespace

void descend(Context&, const MuonMatrix& matrix, Tensor direction, const MuonStep& step) {
  descend_kernel<<<blocks_for(direction.count(), 256), 256>>>(
      as_matrix(matrix.masters), as_matrix(matrix.gradients), as_matrix(direction), step.lr_factor,
      matrix.gain, step.squared_norm.floats(), step.settings.as<UpdateSettings>());
  CUDA_CHECK_LAUNCH();
  copy(matrix.values, matrix.masters);
}

}  // namespace pop::gpu
