// Llama and its kin: a token embedding, a stack of blocks, a last norm, and a head. No vector is
// added for a token's position. Each block's attention learns that from RoPE's angles.
#pragma once

#include "06_llama/block.hpp"

namespace pop {

void check_config(const LlamaConfig& config);  // throws InputError for sizes that cannot work

// SwiGLU has three matrices where GPT-2's MLP has two, so 8/3 of the width keeps their size.
inline int64_t usual_inner_width(int64_t width) { return (8 * width / 3 + 15) / 16 * 16; }

class Llama : public Transformer {
 public:
  explicit Llama(const LlamaConfig& config);

  Tensor forward(const Pass& pass) override;
  void backward(const Pass& pass, Tensor d_features) override;
  Head head() const override;
  std::unique_ptr<Decoder> decoder(Context& context) override;

  void allocate(const Context& context, Arena& arena, const Workload& workload) override;
  int64_t width() const override { return config.width; }
  int64_t window() const override { return config.positions; }
  int64_t layers() const override { return config.layers; }
  int64_t kv_width() const override { return config.kv_heads * config.head_size; }
  double flops_per_token(int64_t length) const override;
  int64_t scratch_bytes(const Context& context) const override;

  const LlamaConfig config;
  Parameters frozen;  // with LoRA, the model's own weights: `parameters` has only the updates

 protected:
  virtual void look_up(const Pass& pass);  // a model with 8-bit weights has its own
  std::unique_ptr<Decoder> decoder_of(Context& context, std::unique_ptr<Llama> copy) const;
  void freeze_and_add_lora();

  const Parameter& tokens_;
  std::vector<LlamaBlock> blocks_;
  RmsNormLayer norm_;
  const Parameter& head_;
  const Tensor& embedded_ = activations.add("embedded", width());
  const Tensor& d_x_ = activations.add("the stream", width(), Activations::gradients);
  Tensor angles_;  // RoPE's table
};

}  // namespace pop
