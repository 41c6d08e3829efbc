#include "06_llama/fast/lean_llama.hpp"

#include <map>

#include "03_training_loop/fast/step_aside.hpp"
#include "06_llama/fast/fused_llama.hpp"

namespace pop {
namespace {

// A small model's numbers stay near 0, so the activation function gets a trial of its own.
fast::Results try_swiglu(Context& context) {
  fast::Results results;
  for (const float limit : {3.0f, 100.0f}) {
    const Buffer gate = upload(context, Random(1).uniforms(256, -limit, limit), {256});
    const Buffer up = upload(context, Random(2).uniforms(256), {256});
    const Buffer out(context, "SwiGLU's results", {3, 256});
    swiglu(context, out[0], gate, up);
    swiglu_backward(context, out[1], out[2], up, gate, up);
    for (int i = 0; i < 3; ++i) results.push_back({download(out[i])});
  }
  return results;
}

std::unique_ptr<Llama> best_form(Context& context, const LlamaConfig& config, Recompute recompute,
                                 bool fuse) {
  const Span span(context, "Llama");
  if (!context.tuned("Llama")) return std::make_unique<Llama>(config);
  if (!fuse || !context.tuned("fused Llama")) return std::make_unique<LeanLlama>(config, recompute);
  const Span within(context, "fused Llama");
  return std::make_unique<FusedLlama>(config, recompute);
}

// An edit may single out a layer or a head. So the first small model is as deep and as long as the
// real one, and the second has as many heads.
void hold_llama_to_plain(Context& context, const LlamaConfig& config, Recompute recompute) {
  LlamaConfig small = config;
  small.lora_rank = 0;  // both forms have the same layer for that
  const bool fuse = gains_from_fusion(context, config);
  const auto make = [&](Context& each) { return best_form(each, small, recompute, fuse); };
  fast::hold_to_plain(context, try_swiglu);
  if (fuse && context.tuned("decoder") && !context.tuned("SwiGLU")) {
    context.stepped_aside.push_back("decoder");  // which has a SwiGLU of its own
  }

  small.vocabulary = 61, small.width = 16, small.inner = 24;
  small.heads = 2, small.kv_heads = config.kv_heads < config.heads ? 1 : 2, small.head_size = 8;
  if (context.emulated()) small.layers = std::min<int64_t>(small.layers, 2);
  fast::hold_model_to_plain(context, make);
  if (config.heads <= 2) return;

  small.positions = 4, small.heads = config.heads, small.kv_heads = config.kv_heads;
  small.head_size = fuse ? 8 : 4;  // the least that the tuned kernels take
  fast::hold_model_to_plain(context, make);
}

}  // namespace

std::unique_ptr<Llama> make_llama(Context& context, const LlamaConfig& config,
                                  Recompute recompute) {
  check_config(config);
  if (context.settings().precision == Precision::fp8) {
    throw InputError("--precision fp8 is for stage 05's fused GPT: use bf16 with a Llama");
  }
  hold_llama_to_plain(context, config, recompute);
  if (recompute == Recompute::none || context.tuned("Llama")) {
    return best_form(context, config, recompute, gains_from_fusion(context, config));
  }

  // On plain kernels, the lean form has yet to be held to the textbook's.
  Settings settings = context.settings();
  settings.kernels = Kernels::fast;
  Context tuned(settings);
  tuned.stepped_aside = {"fused Llama"};
  if (!context.fast()) hold_llama_to_plain(tuned, config, recompute);
  if (!(context.fast() ? context : tuned).tuned("Llama")) {
    throw InputError("--recompute does not agree with the edited model: leave the flag out, or ",
                     "edit 06_llama/fast/lean_llama.cpp to match");
  }
  return std::make_unique<LeanLlama>(config, recompute);
}

// [region kept]
// Whether a block needs this tensor for itself until its backward pass.
bool LeanLlama::keeps(const Context& context, const LlamaBlock& block,
                      const Activations::Entry& entry) const {
  const Tensor* tensor = &entry.tensor;
  if (tensor == &block.add_2.out) return true;  // the next block's input
  if (entry.kind == Activations::gradients || recompute_ == Recompute::full) return false;
  if (tensor == &block.attention.project.out || tensor == &block.mlp.down.out) return false;
  if (recompute_ == Recompute::none) return true;

  if (tensor == &block.attention.saved) return context.tuned("attention");  // else all of p
  return tensor != &block.norm_1.out && tensor != &block.norm_2.out && tensor != &block.mlp.gated;
}

// Makes the rest what forward had left there.
void LeanLlama::recompute(const Pass& pass, LlamaBlock& block) {
  const Span span(pass.context, "recompute");
  if (recompute_ == Recompute::full) {
    block(pass, block.norm_1.in, angles_);
    return;
  }
  block.norm_1(pass, block.norm_1.in);
  block.norm_2(pass, block.norm_2.in);
  swiglu(pass.context, block.mlp.gated, block.mlp.gate.out, block.mlp.up.out);
  if (const auto& layer = block.attention; !pass.context.tuned("attention")) {
    attention(pass.context, split_heads(layer.mixed, layer.heads), layer.saved, layer.qkv, {});
  }
}
// [endregion]

// A block's entries stand together in the table, and begin with its name. What the n-th one does
// not keep, it shares with the n-th of every block that has one of the same size.
void LeanLlama::allocate(const Context& context, Arena& arena, const Workload& workload) {
  angles_ = arena.allocate("RoPE's table", {workload.length, config.head_size});
  std::map<std::tuple<int, int64_t, Activations::Kind>, Tensor> shared;
  auto entry = activations.table.begin();
  for (const LlamaBlock& block : blocks_) {
    const std::string prefix = block.name + ".";
    for (int n = 0; entry != activations.table.end() && starts_with(entry->name, prefix); ++n) {
      const std::tuple key{n, entry->columns, entry->kind};
      if (workload.training && keeps(context, block, *entry)) {
        entry->allocate(context, arena, workload);
      } else if (shared.count(key) > 0) {
        entry->tensor = shared[key];
      } else {
        entry->allocate(context, arena, workload);
        shared[key] = entry->tensor;
      }
      ++entry;
    }
  }
  for (; entry != activations.table.end(); ++entry) entry->allocate(context, arena, workload);
}

void LeanLlama::backward(const Pass& pass, Tensor d_features) {
  zero(d_x_);
  norm_.backward(pass, d_x_, d_features);
  for (auto block = blocks_.rbegin(); block != blocks_.rend(); ++block) {
    const bool overwritten = block != blocks_.rbegin();
    if (overwritten && recompute_ != Recompute::none) recompute(pass, *block);
    block->backward(pass, d_x_, angles_);
    const TunableLinear& first = block->attention.to_q.project;
    if (gradient_ready) gradient_ready(first.lora ? first.lora->a.gradient : first.weight.gradient);
  }
  if (tokens_.gradient) scatter_add(pass.context, tokens_.gradient, d_x_, pass.ids);
}

std::unique_ptr<Decoder> LeanLlama::decoder(Context& context) {
  return decoder_of(context, std::make_unique<LeanLlama>(config));
}

}  // namespace pop
