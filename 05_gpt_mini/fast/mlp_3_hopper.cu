// Rung 3: GELU and its gradient inside stage 02's matmul for Hopper. They work on a finished tile
// while the tensor cores multiply the next one, so their passes over memory disappear.
#include "02_lstm_cell/fast/linear.hpp"
#include "02_lstm_cell/fast/matmul_hopper_persistent.cuh"
#include "02_lstm_cell/matmul.hpp"
#include "05_gpt_mini/fast/mlp_epilogues.cuh"
#include "05_gpt_mini/fast/versions.hpp"
#include "common/buffer.hpp"

namespace pop::fast {

void mlp_hopper(Context& context, Tensor out, const MlpSaved& saved, Tensor in,
                const MlpWeights& weights) {
  {
    const Span span(context, "matmul with gelu");
    const hopper::Destination to{as_matrix<bf16>(saved.activated), as_matrix<bf16>(weights.up_bias),
                                 as_matrix<bf16>(saved.hidden)};
    hopper::multiply<BiasGelu, false>(context, to, in, weights.up);
  }
  tuned_linear(context, out, saved.activated, weights.down);
}

void mlp_backward_hopper(Context& context, Tensor d_in, const MlpWeights& d_weights, Tensor d_out,
                         const MlpSaved& saved, Tensor in, const MlpWeights& weights) {
  const Scratch d_hidden(context, saved.hidden.shape, in.type);
  tuned_linear_backward(context, {}, d_weights.down, {}, d_out, saved.activated, weights.down);
  {
    const Span span(context, "matmul with gelu backward");
    const Scratch sums(context, {blocks_for(d_hidden.size(0), 16), d_hidden.size(1)});
    const hopper::Destination to{
        as_matrix<bf16>(d_hidden), as_matrix<bf16>(saved.hidden), {}, as_matrix(sums)};
    hopper::multiply<TimesGeluSlope, true>(context, to, d_out, weights.down.transposed());
    add_column_sums(context, d_weights.up_bias, sums);
  }
  tuned_linear_backward(context, d_in, d_weights.up, {}, d_hidden, in, weights.up);
}

}  // namespace pop::fast
