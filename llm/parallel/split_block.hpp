// One GPT block, with the norm that follows it, shared out among ranks as in the Megatron papers.
//
// Tensor parallelism (Shoeybi and others, 2019): a rank takes some of attention's heads and some of
// the MLP's hidden columns. Each branch ends with a partial sum on every rank, and they add it up.
//
// Sequence parallelism (Korthikanti and others, 2022) goes on from there. Between the branches a
// rank keeps only its own stretch of the positions, in place of a copy of all.
#pragma once

#include "05_gpt_mini/fast/fused_gpt.hpp"
#include "llm/parallel/communicator.hpp"

namespace pop::parallel {

enum class Split { tensor, tensor_and_sequence };

struct SplitWeights {
  BlockWeights block;
  NormWeights ln_f;

  std::vector<Tensor*> shared_out();  // the matmuls': a rank has a part of each
  std::vector<Tensor*> copied();      // the vectors between the branches: a rank has all
  std::vector<Tensor*> all();
};

// Views of this rank's part of the weights, or the gradients, of a GPT with one block.
SplitWeights part_of(const GptWeights& whole, const Communicator& communicator);

class SplitBlock {
 public:
  // Copies its part of the weights. Throws an InputError for sizes that the ranks do not divide.
  SplitBlock(Context& context, Communicator& communicator, Split split, const GptWeights& whole,
             int64_t batch, int64_t length);

  Tensor own(Tensor whole) const;  // a view of this rank's positions of [batch, length, width]

  // All tensors are dense, and hold this rank's positions. Backward returns the input's gradient.
  const Normed& forward(Tensor in);
  Tensor backward(Tensor d_normed);

  const SplitWeights& gradients() const { return d_weights_; }
  int64_t weight_bytes() const { return weight_room_.bytes(); }
  int64_t kept_bytes() const { return kept_room_.bytes(); }  // by the block, for backward

 private:
  Tensor gathered(Tensor room, Tensor own);
  Tensor summed(Tensor partial);

  Context& context_;
  Communicator& communicator_;
  const bool by_sequence_;
  const int heads_;  // of this rank
  Arena weight_room_, kept_room_, other_room_;
  SplitWeights weights_, d_weights_;
  BlockActivations kept_;
  Normed ln_f_;
  Tensor own_sum_, d_stream_;          // [batch, own positions, width]
  Tensor partial_, input_, d_branch_;  // [batch, length, width]
  Tensor by_rank_;                     // the same as [ranks, batch, own positions * width]
  Tensor d_attended_, d_qkv_;
};

}  // namespace pop::parallel
