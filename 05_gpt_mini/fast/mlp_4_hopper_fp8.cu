// Rung 4: the same in fp8. The two widest matrices, `activated` and d_hidden, leave their matmuls
// already rounded, so only the narrow ones need a pass of their own.
#include "02_lstm_cell/fast/fp8/hopper_matmul.cuh"
#include "05_gpt_mini/fast/mlp_epilogues.cuh"
#include "05_gpt_mini/fast/versions.hpp"

namespace pop::fast {
namespace {

using namespace fp8;

// What forward leaves in saved.activated: the layout that the weight's gradient needs.
Rounded saved_in_fp8(Tensor activated) {
  return place(activated, activated.shape, Format::e4m3, by_columns);
}

}  // namespace

void mlp_hopper_fp8(Context& context, Tensor out, const MlpSaved& saved, Tensor in,
                    const MlpWeights& weights) {
  const Scratch rows(context, saved.activated.shape, Type::byte);
  Rounded activated = saved_in_fp8(saved.activated);
  activated.rows = rows;
  {
    const Borrowed x(context, in, Format::e4m3, by_rows);
    const Borrowed up(context, weights.up, Format::e4m3, by_columns);
    const Span span(context, "matmul with gelu");
    const auto hidden = as_matrix<bf16>(saved.hidden);
    multiply_and_round<BiasGelu, Format::e4m3>(
        context, activated, {hidden, as_matrix<bf16>(weights.up_bias), hidden}, x, up);
  }
  multiply(context, out, activated, Borrowed(context, weights.down, Format::e4m3, by_columns));
}

void mlp_backward_hopper_fp8(Context& context, Tensor d_in, const MlpWeights& d_weights,
                             Tensor d_out, const MlpSaved& saved, Tensor in,
                             const MlpWeights& weights) {
  const Borrowed d_hidden(context, saved.hidden.shape, Format::e5m2, both_ways);
  {
    const Borrowed d(context, d_out, Format::e5m2, both_ways);
    multiply(context, d_weights.down, saved_in_fp8(saved.activated).transposed(), d,
             d_weights.down);

    const Borrowed down(context, weights.down, Format::e4m3, by_rows);
    const Span span(context, "matmul with gelu backward");
    const Scratch sums(context, {saved.hidden.size(0) / 16, saved.hidden.size(1)});
    const auto hidden = as_matrix<bf16>(saved.hidden);
    multiply_and_round<TimesGeluSlope, Format::e5m2>(
        context, d_hidden, {hidden, hidden, {}, as_matrix(sums)}, d, down.transposed());
    add_column_sums(context, d_weights.up_bias, sums);
  }
  multiply_backward(context, d_in, d_weights.up, d_hidden, in, weights.up);
}

}  // namespace pop::fast
