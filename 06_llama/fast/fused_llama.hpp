// The top rung on a GPU: the same model, cut where kernels can be fused. It has the textbook's
// parameters. Those of q, k and v follow each other in memory, and so do those of the gate and the
// up, so each set is one taller matrix and takes one matmul.
#pragma once

#include "05_gpt_mini/fast/fused_gpt.hpp"
#include "06_llama/fast/versions.hpp"
#include "06_llama/llama.hpp"

namespace pop {

bool can_be_fused(const LlamaConfig& config);
bool gains_from_fusion(const Context& context, const LlamaConfig& config);  // its kernels fit

// A block's weights, or their gradients. Matrices are [outputs, inputs].
struct JoinedWeights {
  Tensor norm_1, qkv;
  std::array<Tensor, 3> qkv_biases;  // if any; these do not follow each other
  HeadNorms head_norms;
  Tensor projection, projection_bias;
  Tensor norm_2, gate_up, down;
};

class FusedLlama : public Llama, public fast::GradientHook {
 public:
  explicit FusedLlama(const LlamaConfig& config, Recompute recompute = Recompute::none);

  void allocate(const Context& context, Arena& arena, const Workload& workload) override;
  int64_t scratch_bytes(const Context& context) const override;
  Tensor forward(const Pass& pass) override;
  void backward(const Pass& pass, Tensor d_features) override;
  std::unique_ptr<Decoder> decoder(Context& context) override;

  // The matmuls' tensors are the `member` of their parameters.
  JoinedWeights weights(int64_t layer, Tensor Parameter::*member = &Parameter::value) const;
  Tensor embedding() const { return tokens_.value; }
  Tensor last_norm() const { return norm_.weight.master; }

 private:
  struct Kept {  // by a block, for its backward pass
    Normed norm_1;
    Tensor qkv, rotated;  // the second has the queries and keys, if norms need the first unchanged
    Tensor mixed, saved;  // by attention
    Normed norm_2;
    Tensor hidden, gated;
  };

  void up_to_swiglu(const Pass& pass, int64_t layer);
  void recompute(const Pass& pass, int64_t layer);
  void attention_backward(const Pass& pass, int64_t layer, Tensor d_normed);

  Qkv split(Tensor packed) const;
  Qkv rotated(const Kept& kept) const;
  Tensor joined_bias(const JoinedWeights& w) const;
  Dropout dropout_before(const Pass& pass, int64_t layer) const;
  Dropout dropout_within(const Pass& pass, int64_t layer) const;

  const Recompute recompute_;
  std::vector<Kept> kept_;
  Normed last_;
  Tensor branch_;  // what is about to join the stream
  Tensor qkv_bias_;
  Tensor d_stream_, d_branch_, d_hidden_, d_mixed_, d_qkv_;  // one set serves all blocks
  Tensor d_kv_of_heads_;                                     // a d_k and a d_v for each query head
};

// A tuned decoder copies the norms and biases, so make a new one after training has changed them.
using MakeLlamaDecoder = std::unique_ptr<Decoder>(Context& context, const FusedLlama& model);
const Versions<MakeLlamaDecoder>& llama_decoder_versions();

namespace composed {
MakeLlamaDecoder llama_decoder;
}
namespace fast {
MakeLlamaDecoder llama_decoder_one_launch, llama_decoder_ahead;
}

}  // namespace pop
