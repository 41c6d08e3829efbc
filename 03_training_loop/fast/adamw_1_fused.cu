// The plain version takes three launches: update, clear the gradients, round the working copy.
// Here one does it all while the numbers are in registers, four weights to a thread.
#include "03_training_loop/fast/adamw_element.hpp"
#include "03_training_loop/versions.hpp"
#include "common/gpu/packed.cuh"

namespace pop::fast {
namespace {

// [region kernel]
template <class Copy>
__global__ void adamw_fused_kernel(float4* __restrict__ weights, float4* __restrict__ means,
                                   float4* __restrict__ squares, float4* __restrict__ gradients,
                                   uint2* __restrict__ copy,  // four of Copy; null in fp32
                                   int64_t fours, int64_t decaying_fours, const float* squared_norm,
                                   const UpdateSettings* settings) {
  const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (i >= fours) return;
  const float4 g = gradients[i];
  float4 w = weights[i], m = means[i], v = squares[i];
  const UpdateSettings s = *settings;

  if (is_finite(*squared_norm)) {
    const float clipping = clip_factor(*squared_norm, s.clip);
    const float decay = i < decaying_fours ? s.weight_decay : 0;
    adamw_element(w.x, m.x, v.x, clipping * g.x, decay, s);
    adamw_element(w.y, m.y, v.y, clipping * g.y, decay, s);
    adamw_element(w.z, m.z, v.z, clipping * g.z, decay, s);
    adamw_element(w.w, m.w, v.w, clipping * g.w, decay, s);
  }
  weights[i] = w;
  means[i] = m;
  squares[i] = v;
  gradients[i] = {0, 0, 0, 0};
  if (copy) copy[i] = {pack_pair<Copy>(w.x, w.y), pack_pair<Copy>(w.z, w.w)};
}
// [endregion]

}  // namespace

void adamw_fused(Context&, const Update& u) {
  const int64_t fours = u.masters.count() / 4;
  const auto kernel =
      u.values.type == Type::f16 ? adamw_fused_kernel<f16> : adamw_fused_kernel<bf16>;
  kernel<<<blocks_for(fours, 256), 256>>>(
      u.masters.as<float4>(), u.means.as<float4>(), u.squares.as<float4>(),
      u.gradients.as<float4>(), is_16_bit(u.values.type) ? u.values.as<uint2>() : nullptr, fours,
      u.decaying / 4, u.squared_norm.floats(), u.settings.as<UpdateSettings>());
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::fast
