// Rung 1: kernels made for one token, five launches for each block of the model.
#include "05_gpt_mini/fast/decode/steps.cuh"

namespace pop::fast {
namespace {

template <Step step, class Element>
__global__ void __launch_bounds__(decode_threads) step_kernel(Decode<Element> d, int layer) {
  take_step<step>(d, layer);
}

template <class Element>
void launch_token(const Context& context, const Decode<Element>& d) {
  const int blocks = context.properties().sm_count;
  step_kernel<Step::embed><<<blocks, decode_threads>>>(d, 0);
  for (int layer = 0; layer < d.layers; ++layer) {
    step_kernel<Step::qkv><<<blocks, decode_threads>>>(d, layer);
    step_kernel<Step::attention><<<d.heads, decode_threads>>>(d, layer);
    step_kernel<Step::projection><<<blocks, decode_threads>>>(d, layer);
    step_kernel<Step::up><<<blocks, decode_threads>>>(d, layer);
    step_kernel<Step::down><<<blocks, decode_threads>>>(d, layer);
  }
  step_kernel<Step::head><<<blocks, decode_threads>>>(d, d.layers);
  CUDA_CHECK_LAUNCH();
}

}  // namespace

std::unique_ptr<Decoder> decoder_fused(Context& context, const FusedGpt& model) {
  return token_decoder(context, model, launch_token<float>, launch_token<bf16>, launch_token<f16>);
}

}  // namespace pop::fast
