// The sizes of a GPT: which can work, how much memory they take, and how much arithmetic.
#include "05_gpt_mini/fast/versions.hpp"

namespace pop {

void check_config(const GptConfig& config) {
  const auto within = [](const char* name, int64_t size, int64_t most) {
    if (size >= 1 && size <= most) return;
    throw InputError("a GPT's ", name, " must be from 1 to ", with_commas(most), ", not ", size);
  };
  within("vocabulary", config.vocabulary, largest_gpt.vocabulary);
  within("context", config.positions, largest_gpt.positions);
  within("layers", config.layers, largest_gpt.layers);
  within("heads", config.heads, largest_gpt.heads);
  within("width", config.width, largest_gpt.width);
  within("MLP width", config.inner, largest_gpt.inner);
  if (config.width % config.heads != 0) {
    throw InputError("a width of ", config.width, " cannot be shared equally by ", config.heads,
                     " heads: choose a number of heads that divides the width");
  }
  const DropoutRates& rates = config.dropout;
  for (const float rate : {rates.embedding, rates.attention, rates.residual}) {
    if (!(rate >= 0 && rate < 1)) throw InputError("dropout must be at least 0 and less than 1");
  }
}

Gpt::Gpt(const GptConfig& config) : config(config) { check_config(config); }

// Each weight of a matmul takes a multiplication and an addition. In attention a token meets half
// of the sequence on average, once for the scores and once for the values.
double Gpt::flops_per_token(int64_t length) const {
  const double width = config.width;
  const double block = 2 * (4 * width * width + 2 * width * config.inner) + 2 * width * length;
  return config.layers * block + 2 * width * config.vocabulary;
}

void Gpt::allocate(const Context& context, Arena& arena, const Workload& workload) {
  if (workload.length > config.positions) {
    throw InputError("this model has learned ", config.positions, " positions, so it cannot read ",
                     workload.length, " tokens at once: lower --context");
  }
  activations.allocate(context, arena, workload);
}

}  // namespace pop
