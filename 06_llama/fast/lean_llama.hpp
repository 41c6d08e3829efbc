// The textbook's blocks, in less memory. Blocks run one after another, so they can share whatever
// no later step reads: all their gradients, and outside training everything. With recomputation
// they share more, and backward runs a part of each block again just before it needs the results.
#pragma once

#include "05_gpt_mini/fast/fused_gpt.hpp"
#include "06_llama/llama.hpp"

namespace pop {

// The lean form if the context is fast or `recompute` needs it, once the tuned code has been held
// to the plain. Else the textbook's. On a GPU, the fused form takes the lean one's place if it can.
std::unique_ptr<Llama> make_llama(Context& context, const LlamaConfig& config,
                                  Recompute recompute = Recompute::none);

class LeanLlama : public Llama, public fast::GradientHook {
 public:
  explicit LeanLlama(const LlamaConfig& config, Recompute recompute = Recompute::none)
      : Llama(config), recompute_(recompute) {}

  void allocate(const Context& context, Arena& arena, const Workload& workload) override;
  void backward(const Pass& pass, Tensor d_features) override;
  std::unique_ptr<Decoder> decoder(Context& context) override;

 private:
  bool keeps(const Context& context, const LlamaBlock& block, const Activations::Entry&) const;
  void recompute(const Pass& pass, LlamaBlock& block);

  const Recompute recompute_;
};

}  // namespace pop
