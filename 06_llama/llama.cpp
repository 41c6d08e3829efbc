#include "06_llama/llama.hpp"

#include "03_training_loop/trainer/config.hpp"

namespace pop {
namespace {

const LlamaConfig& checked(const LlamaConfig& config) {
  check_config(config);
  return config;
}

const Parameter& add_table(Llama& model, const char* name, Initialiser start) {
  const int64_t vocabulary = model.config.vocabulary;
  return model.parameters.add(name, {vocabulary, model.width()}, start, Decay::yes,
                              padded_vocabulary(vocabulary));
}

std::vector<LlamaBlock> add_blocks(Llama& model) {
  std::vector<LlamaBlock> blocks;
  for (int64_t i = 0; i < model.layers(); ++i) {
    blocks.push_back({model, model.config, concat("model.layers.", i)});
  }
  return blocks;
}

}  // namespace

// An embedding that is also the head must start small, or the first logits would be large.
Llama::Llama(const LlamaConfig& sizes)
    : config(checked(sizes)),
      tokens_(add_table(*this, "model.embed_tokens.weight",
                        Initialiser::normal(config.zero_start && !config.tied ? 1 : 0.02f))),
      blocks_(add_blocks(*this)),
      norm_{*this, "model.norm", config.epsilon},
      head_(config.tied ? tokens_
                        : add_table(*this, "lm_head.weight",
                                    config.zero_start ? all_zeros : Initialiser::normal(0.02f))) {
  if (config.lora_rank > 0) freeze_and_add_lora();
}

// [region freeze]
// The trainer, the optimiser and a checkpoint see only `parameters`. So to freeze the weights is to
// move them to another table, which gets no gradients.
void Llama::freeze_and_add_lora() {
  std::swap(frozen, parameters);
  for (LlamaBlock& block : blocks_) {
    for (TunableLinear* layer : linear_layers(block)) layer->add_lora(config.lora_rank);
  }
}
// [endregion]

// [region passes]
void Llama::look_up(const Pass& pass) { lookup(pass.context, embedded_, tokens_.value, pass.ids); }

Tensor Llama::forward(const Pass& pass) {
  rope_table(pass.context, angles_, config.rope, start_of(*this));
  look_up(pass);
  Tensor x = embedded_;
  for (LlamaBlock& block : blocks_) x = block(pass, x, angles_);
  return norm_(pass, x);
}

void Llama::backward(const Pass& pass, Tensor d_features) {
  zero(d_x_);
  norm_.backward(pass, d_x_, d_features);
  for (auto block = blocks_.rbegin(); block != blocks_.rend(); ++block) {
    block->backward(pass, d_x_, angles_);
  }
  if (tokens_.gradient) scatter_add(pass.context, tokens_.gradient, d_x_, pass.ids);
}
// [endregion]

Head Llama::head() const { return {config.vocabulary, head_.value, {}, head_.gradient, {}}; }

std::unique_ptr<Decoder> Llama::decoder(Context& context) {
  return decoder_of(context, std::make_unique<Llama>(config));
}

std::unique_ptr<Decoder> Llama::decoder_of(Context& context, std::unique_ptr<Llama> copy) const {
  copy->frozen.share(frozen);
  return std::make_unique<CachedDecoder>(context, std::move(copy), parameters);
}

// The rest is about sizes: which can work, and how much memory and arithmetic they take.

void check_config(const LlamaConfig& config) {
  const auto within = [](const char* name, int64_t size, int64_t most) {
    if (size >= 1 && size <= most) return;
    throw InputError("a Llama's ", name, " must be from 1 to ", with_commas(most), ", not ", size);
  };
  within("vocabulary", config.vocabulary, 1 << 20);
  within("context", config.positions, longest_context);
  within("layers", config.layers, most_layers);
  within("heads", config.heads, 1 << 10);
  within("key-value heads", config.kv_heads, config.heads);
  within("width", config.width, largest_width);
  within("head size", config.head_size, 1 << 12);
  within("MLP width", config.inner, 4 * largest_width);
  if (config.heads % config.kv_heads != 0) {
    throw InputError(config.heads, " heads cannot form equal groups over ", config.kv_heads,
                     " key-value heads: choose a number of those that divides the heads");
  }
  if (config.head_size % 2 != 0) {
    throw InputError("RoPE rotates pairs of numbers, so a head cannot have ", config.head_size,
                     ": choose another width or number of heads");
  }
  if (!(config.dropout >= 0 && config.dropout < 1)) {
    throw InputError("dropout must be at least 0 and less than 1");
  }
}

void Llama::allocate(const Context& context, Arena& arena, const Workload& workload) {
  angles_ = arena.allocate("RoPE's table", {workload.length, config.head_size});
  activations.allocate(context, arena, workload);
}

// Each weight of a matmul takes a multiplication and an addition. In attention a token meets half
// of the sequence on average, once for the scores and once for the values.
double Llama::flops_per_token(int64_t length) const {
  const double queries = config.heads * config.head_size;
  const double weights = config.width * (2 * queries + 2 * kv_width() + 3 * config.inner);
  return layers() * (2 * weights + 2 * queries * length) + 2.0 * width() * config.vocabulary;
}

// With grouped heads, attention's backward pass borrows a d_k and a d_v for each query head. On a
// GPU the plain version also borrows as many keys and values, and the gradient of the scores.
int64_t Llama::scratch_bytes(const Context& context) const {
  const GroupedAttentionLayer& layer = blocks_[0].attention;
  const int64_t for_each_head = config.kv_heads < config.heads ? 2 * layer.mixed.bytes() : 0;
  if (!context.on_gpu() || context.tuned("attention")) return for_each_head;
  return 2 * for_each_head + (layer.saved ? layer.saved.bytes() : 0);
}

}  // namespace pop
