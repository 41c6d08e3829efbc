// 03-adamw: The optimiser of GPT
//
// With the fields of the settings `s`, and g = clip_factor(*squared_norm, clip) * gradients[i]:
//
//   mean   += mean_share   * (g  - mean)         mean_share is 1 - β1
//   square += square_share * (g² - square)       square_share is 1 - β2
//   size    = sqrt(square * square_correction) + epsilon
//   weight -= lr * (mean * mean_correction / size + weight_decay * weight)
//
// Only the first `decaying` weights decay. If !is_finite(*squared_norm), nothing changes.
// The chapter prints this kernel, so write it from the CPU's loop before you look. Its variation,
// 03-momentum, is printed nowhere.
//
// Read: docs/03_training_loop/4-recipes.md#adamw
#include "03_training_loop/optimizer.hpp"
#include "common/buffer.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {
namespace {

// One thread per weight, of the whole model: no weight depends on another.
__global__ void adamw_kernel(float* weights, float* means, float* squares,  // [count]
                             const float* gradients,                        // [count]
                             int64_t count, int64_t decaying, const float* squared_norm,
                             const UpdateSettings* s) {
  // TODO: update this thread's mean, square and weight.
}

}  // namespace

void adamw(Context&, const Update& update) {
  const int64_t count = update.masters.count();
  adamw_kernel<<<blocks_for(count, 256), 256>>>(
      update.masters.floats(), update.means.floats(), update.squares.floats(),
      update.gradients.floats(), count, update.decaying, update.squared_norm.floats(),
      update.settings.as<UpdateSettings>());
  CUDA_CHECK_LAUNCH();
  zero(update.gradients);
  copy(update.values, update.masters);
}

}  // namespace pop::gpu
