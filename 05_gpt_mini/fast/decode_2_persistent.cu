// Rung 2: one launch for the whole token, with a barrier across the grid between its steps.
#include <cooperative_groups.h>

#include "05_gpt_mini/fast/decode/whole_token.cuh"

namespace pop::fast {
namespace {

// [region kernel]
template <class Element>
__global__ void __launch_bounds__(decode_threads) barriers_kernel(Decode<Element> d) {
  whole_token(d, [] { cooperative_groups::this_grid().sync(); });
}
// [endregion]

}  // namespace

std::unique_ptr<Decoder> decoder_persistent(Context& context, const FusedGpt& model) {
  return token_decoder(context, model, launch_together<Decode<float>, barriers_kernel<float>>,
                       launch_together<Decode<bf16>, barriers_kernel<bf16>>,
                       launch_together<Decode<f16>, barriers_kernel<f16>>);
}

}  // namespace pop::fast
