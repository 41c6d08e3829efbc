// The textbook model's parameters, as the fused operations read them.
#pragma once

#include <vector>

#include "05_gpt_mini/fast/versions.hpp"

namespace pop {

// The weights, or their gradients, grouped by the operation that reads them.
// [region weights]
struct BlockWeights {
  NormWeights ln_1;      // with the last bias of the block before
  Tensor qkv, qkv_bias;  // [width, 3 * width], [3 * width]
  Tensor projection;     // [width, width]
  NormWeights ln_2;      // with the projection's bias
  MlpWeights mlp;
};

struct GptWeights {
  Tensor tokens;     // [padded vocabulary, width]: the embedding, and the head too
  Tensor positions;  // [positions, width]
  std::vector<BlockWeights> blocks;
  NormWeights ln_f;
  int heads = 0;
};
// [endregion]

// Finds the parameters by their names. It can be made before they have memory.
class GptTable {
 public:
  GptTable(const Parameters& parameters, const GptConfig& config);

  GptWeights weights() const { return views(&Parameter::value, &Parameter::master); }
  GptWeights masters() const { return views(&Parameter::master, &Parameter::master); }
  GptWeights gradients() const { return views(&Parameter::gradient, &Parameter::gradient); }
  const Parameter& tokens() const { return *wte_; }

 private:
  struct Layer {
    const Parameter *weight, *bias;
  };
  struct Block {
    Layer ln_1, c_attn, attn_proj, ln_2, c_fc, mlp_proj;
  };

  GptWeights views(Tensor Parameter::*for_matmuls, Tensor Parameter::*for_norms) const;

  const Parameter *wte_, *wpe_;
  std::vector<Block> blocks_;
  Layer ln_f_;
  int heads_;
};

}  // namespace pop
