// Rung 3: nothing between the steps. A block goes straight on, asks for its next weights, and only
// then waits until their input has been sent. That costs one trip through the L2 cache, where a
// barrier costs three: the results out, the count of arrivals, and the results in.
#include "05_gpt_mini/fast/decode/whole_token.cuh"

namespace pop::fast {
namespace {

// [region kernel]
template <class Element>
__global__ void __launch_bounds__(decode_threads) no_barriers_kernel(Decode<Element> d) {
  whole_token(d, [] {});
}
// [endregion]

}  // namespace

std::unique_ptr<Decoder> decoder_no_barriers(Context& context, const FusedGpt& model) {
  return token_decoder(context, model, launch_together<Decode<float>, no_barriers_kernel<float>>,
                       launch_together<Decode<bf16>, no_barriers_kernel<bf16>>,
                       launch_together<Decode<f16>, no_barriers_kernel<f16>>);
}

}  // namespace pop::fast
