#include "03_training_loop/optimizer.hpp"
#include "common/buffer.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {
namespace {

// [region kernel]
// One thread per weight, of the whole model.
__global__ void sgd_kernel(float* weights, float* gradients, int64_t count,
                           const float* squared_norm, const UpdateSettings* settings) {
  const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (i >= count) return;

  const float lr = settings->lr * clip_factor(*squared_norm, settings->clip);
  if (is_finite(*squared_norm)) weights[i] -= lr * gradients[i];
  gradients[i] = 0;
}
// [endregion]

}  // namespace

void sgd(Context&, const Update& update) {
  const int64_t count = update.masters.count();
  sgd_kernel<<<blocks_for(count, 256), 256>>>(update.masters.floats(), update.gradients.floats(),
                                              count, update.squared_norm.floats(),
                                              update.settings.as<UpdateSettings>());
  CUDA_CHECK_LAUNCH();
  copy(update.values, update.masters);
}

}  // namespace pop::gpu
