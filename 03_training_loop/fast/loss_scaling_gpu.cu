// The scale lives in global memory, and only kernels read and change it. So a CUDA graph that was
// recorded at one scale plays correctly at any other.
#include "03_training_loop/fast/loss_scaling.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::fast {
namespace {

constexpr int threads = 256, per_thread = 4;

// [region kernels]
// One thread, before the forward pass.
__global__ void scale_loss_kernel(float* counted, float* used, const LossScale* state) {
  *counted /= state->scale;
  *used = state->scale;
}

// After the backward pass. A thread asks for all its gradients before it waits for any.
__global__ void unscale_kernel(float* gradients, int64_t count, const LossScale* state) {
  const int64_t first = blockIdx.x * int64_t{threads * per_thread} + threadIdx.x;
  float own[per_thread] = {};
  for (int i = 0; i < per_thread; ++i) {
    if (first + i * threads < count) own[i] = gradients[first + i * threads];
  }
  const float factor = 1 / state->scale;
  for (int i = 0; i < per_thread; ++i) {
    if (first + i * threads < count) gradients[first + i * threads] = own[i] * factor;
  }
}

// One thread, at the end of the step.
__global__ void update_loss_scale_kernel(LossScale* state, const float* squared_norm) {
  *state = next_loss_scale(*state, *squared_norm);
}
// [endregion]

}  // namespace

void scale_loss(float* counted, float* used, const LossScale* state) {
  scale_loss_kernel<<<1, 1>>>(counted, used, state);
  CUDA_CHECK_LAUNCH();
}

void unscale_gradients(float* gradients, int64_t count, const LossScale* state) {
  unscale_kernel<<<blocks_for(count, threads * per_thread), threads>>>(gradients, count, state);
  CUDA_CHECK_LAUNCH();
}

void update_loss_scale(LossScale* state, const float* squared_norm) {
  update_loss_scale_kernel<<<1, 1>>>(state, squared_norm);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::fast
