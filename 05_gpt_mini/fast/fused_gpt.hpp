// The top rung: the same model, cut where kernels can be fused. It has the textbook's parameters,
// shares memory between tensors that are not needed at once, and can recompute the others.
#pragma once

#include "03_training_loop/fast/gradient_hook.hpp"
#include "03_training_loop/sampler/decoder.hpp"
#include "05_gpt_mini/fast/weights.hpp"

namespace pop {

enum class Recompute { none, selective, full };  // see recompute.cpp
Recompute recompute_named(const std::string& name);

// The fused model if it agrees with the textbook's and the context is fast, and else the
// textbook's.
std::unique_ptr<Gpt> make_gpt(Context& context, const GptConfig& config,
                              Recompute recompute = Recompute::none);

// [region activations]
struct BlockActivations {
  Normed ln_1;
  Tensor qkv;       // [batch, length, 3 * width]
  Tensor attended;  // [batch, length, width]
  Tensor saved;     // by attention, for its backward pass
  Normed ln_2;
  MlpSaved mlp;
};
// [endregion]

class FusedGpt : public Gpt, public fast::GradientHook {
 public:
  explicit FusedGpt(const GptConfig& config, Recompute recompute = Recompute::none);

  void allocate(const Context& context, Arena& arena, const Workload& workload) override;
  int64_t scratch_bytes(const Context& context) const override;
  Tensor forward(const Pass& pass) override;
  Head head() const override;
  void backward(const Pass& pass, Tensor d_features) override;
  std::unique_ptr<Decoder> decoder(Context& context) override;

  const GptTable& table() const { return table_; }
  const BlockActivations& block(int64_t layer) const { return blocks_[layer]; }
  const Normed& last_norm() const { return ln_f_; }

 private:
  enum Site { before_attention, in_attention, before_mlp };  // the first also before the head
  Dropout dropout(const Pass& pass, int64_t layer, Site site) const;

  BlockActivations another_block(const Context& context, Arena& arena) const;
  void recompute_block(const Pass& pass, const BlockWeights& w, int64_t layer);

  const Recompute recompute_;
  const GptTable table_;
  std::vector<BlockActivations> blocks_;
  Tensor branch_;  // what is about to join the stream
  Normed ln_f_;
  Tensor d_stream_, d_branch_, d_qkv_;  // one set serves all blocks
};

// A tuned decoder may copy the weights, so make a new one after training has changed them.
using MakeDecoder = std::unique_ptr<Decoder>(Context& context, const FusedGpt& model);
const Versions<MakeDecoder>& decoder_versions();

namespace composed {
MakeDecoder decoder;
}

}  // namespace pop
