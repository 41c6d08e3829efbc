// The passes are those of the fused GPT, without dropout, and with gathered() and summed() where a
// branch begins and ends. Each of the two is the other's backward pass.
#include "llm/parallel/split_block.hpp"

#include "02_lstm_cell/fast/linear.hpp"
#include "02_lstm_cell/recurrence.hpp"
#include "04_attention/attention.hpp"

namespace pop::parallel {

// [region forward]
const Normed& SplitBlock::forward(Tensor in) {
  const BlockWeights& w = weights_.block;
  const BlockActivations& a = kept_;

  dropout_add_layer_norm(context_, a.ln_1, {}, in, w.ln_1, {});
  pop::fast::tuned_linear(context_, a.qkv, gathered(input_, a.ln_1.normed), w.qkv, w.qkv_bias);
  attention(context_, split_heads(a.attended, heads_), a.saved, split_qkv(a.qkv, heads_), {});
  pop::fast::tuned_linear(context_, partial_, a.attended, w.projection);
  dropout_add_layer_norm(context_, a.ln_2, a.ln_1.sum, summed(partial_), w.ln_2, {});
  mlp(context_, partial_, a.mlp, gathered(input_, a.ln_2.normed), w.mlp);
  dropout_add_layer_norm(context_, ln_f_, a.ln_2.sum, summed(partial_), weights_.ln_f, {});
  return ln_f_;
}
// [endregion]

// [region backward]
Tensor SplitBlock::backward(Tensor d_normed) {
  const BlockWeights &w = weights_.block, &d_w = d_weights_.block;
  const BlockActivations& a = kept_;
  const Tensor d_stream = d_stream_;
  for (Tensor* gradient : d_weights_.all()) zero(*gradient);

  zero(d_stream);
  dropout_add_layer_norm_backward(context_, d_stream, d_stream, d_weights_.ln_f, d_normed, ln_f_,
                                  weights_.ln_f, {});
  Tensor d_branch = gathered(d_branch_, d_stream);
  mlp_backward(context_, partial_, d_w.mlp, d_branch, a.mlp, gathered(input_, a.ln_2.normed),
               w.mlp);
  dropout_add_layer_norm_backward(context_, d_stream, d_stream, d_w.ln_2, summed(partial_), a.ln_2,
                                  w.ln_2, {});
  d_branch = gathered(d_branch_, d_stream);
  pop::fast::tuned_linear_backward(context_, d_attended_, d_w.projection, {}, d_branch, a.attended,
                                   w.projection);
  attention_backward(context_, split_qkv(d_qkv_, heads_), split_heads(d_attended_, heads_),
                     split_heads(a.attended, heads_), a.saved, split_qkv(a.qkv, heads_), {});
  pop::fast::tuned_linear_backward(context_, partial_, d_w.qkv, d_w.qkv_bias, d_qkv_,
                                   gathered(input_, a.ln_1.normed), w.qkv);
  dropout_add_layer_norm_backward(context_, d_stream, d_stream, d_w.ln_1, summed(partial_), a.ln_1,
                                  w.ln_1, {});

  if (by_sequence_) {  // then a rank's norms have seen only its own positions
    for (Tensor* gradient : d_weights_.copied()) communicator_.all_reduce(*gradient);
    communicator_.wait();
  }
  return d_stream;
}
// [endregion]

// [region edges]
// A collective lays the ranks' parts end to end, and we want them side by side within each
// sequence. So both of these also swap the first two axes of [ranks, batch, a rank's positions].
Tensor SplitBlock::gathered(Tensor room, Tensor own) {
  if (!by_sequence_) return own;
  communicator_.all_gather(by_rank_, own);
  communicator_.wait();
  swap_axes(context_, room.reshaped(by_rank_.transposed(0, 1).shape), by_rank_);
  return room;
}

Tensor SplitBlock::summed(Tensor partial) {
  if (by_sequence_) {
    swap_axes(context_, by_rank_, partial.reshaped(by_rank_.transposed(0, 1).shape));
    communicator_.reduce_scatter(own_sum_, by_rank_);
  } else {
    communicator_.all_reduce(partial);
  }
  communicator_.wait();
  return by_sequence_ ? own_sum_ : partial;
}
// [endregion]

}  // namespace pop::parallel
