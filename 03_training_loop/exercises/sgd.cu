// 03-sgd: Take a step
//
// Move every weight against its gradient, and clear the gradient for the next step:
//
//   weights[i] -= lr * clip_factor(*squared_norm, clip) * gradients[i]
//
// `settings` holds lr and clip. If !is_finite(*squared_norm), the weights must stay as they are,
// and the gradients are cleared all the same. Both helpers are in optimizer.hpp.
// Read: docs/03_training_loop/3-smallest-loop.md#stochastic-gradient-descent
#include "03_training_loop/optimizer.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {
namespace {

// One thread per weight, of the whole model.
__global__ void sgd_kernel(float* weights, float* gradients, int64_t count,
                           const float* squared_norm, const UpdateSettings* settings) {
  // TODO: update this thread's weight, and set its gradient to 0.
}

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
