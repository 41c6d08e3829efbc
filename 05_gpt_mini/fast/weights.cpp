#include "05_gpt_mini/fast/weights.hpp"

namespace pop {

GptTable::GptTable(const Parameters& parameters, const GptConfig& config)
    : wte_(&parameters["wte.weight"]), wpe_(&parameters["wpe.weight"]), heads_(config.heads) {
  const auto find = [&](const std::string& name) {
    return Layer{&parameters[name + ".weight"], &parameters[name + ".bias"]};
  };
  for (int64_t layer = 0; layer < config.layers; ++layer) {
    const std::string h = concat("h.", layer, ".");
    blocks_.push_back({find(h + "ln_1"), find(h + "attn.c_attn"), find(h + "attn.c_proj"),
                       find(h + "ln_2"), find(h + "mlp.c_fc"), find(h + "mlp.c_proj")});
  }
  ln_f_ = find("ln_f");
}

GptWeights GptTable::views(Tensor Parameter::*for_matmuls, Tensor Parameter::*for_norms) const {
  const auto norm = [&](const Parameter* branch_bias, const Layer& layer) {
    return NormWeights{branch_bias ? branch_bias->*for_norms : Tensor(), layer.weight->*for_norms,
                       layer.bias->*for_norms};
  };
  const auto of = [&](const Parameter* parameter) { return parameter->*for_matmuls; };

  std::vector<BlockWeights> blocks;
  const Parameter* last_bias = nullptr;
  for (const Block& b : blocks_) {
    blocks.push_back({norm(last_bias, b.ln_1),
                      of(b.c_attn.weight),
                      of(b.c_attn.bias),
                      of(b.attn_proj.weight),
                      norm(b.attn_proj.bias, b.ln_2),
                      {of(b.c_fc.weight), of(b.c_fc.bias), of(b.mlp_proj.weight)}});
    last_bias = b.mlp_proj.bias;
  }
  return {of(wte_), of(wpe_), std::move(blocks), norm(last_bias, ln_f_), heads_};
}

}  // namespace pop
