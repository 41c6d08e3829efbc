#include "03_training_loop/optimizer.hpp"
#include "common/buffer.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {
namespace {

// [region kernel]
// One thread per weight, of the whole model: no weight depends on another.
__global__ void adamw_kernel(float* weights, float* means, float* squares,  // [count]
                             const float* gradients,                        // [count]
                             int64_t count, int64_t decaying, const float* squared_norm,
                             const UpdateSettings* s) {
  const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (i >= count || !is_finite(*squared_norm)) return;

  const float gradient = clip_factor(*squared_norm, s->clip) * gradients[i];
  const float mean = means[i] + s->mean_share * (gradient - means[i]);
  const float square = squares[i] + s->square_share * (gradient * gradient - squares[i]);
  const float size = sqrtf(square * s->square_correction) + s->epsilon;
  const float decay = i < decaying ? s->weight_decay : 0;
  weights[i] -= s->lr * (mean * s->mean_correction / size + decay * weights[i]);
  means[i] = mean;
  squares[i] = square;
}
// [endregion]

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
