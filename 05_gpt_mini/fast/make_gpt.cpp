// Chooses between the two forms of the model, once the tuned code has been held to the plain.
#include <algorithm>

#include "03_training_loop/fast/step_aside.hpp"
#include "05_gpt_mini/fast/fused_gpt.hpp"
#include "05_gpt_mini/gelu.hpp"

namespace pop {
namespace {

// A small model's numbers stay near 0, so the activation function gets a trial of its own.
fast::Results try_gelu(Context& context) {
  fast::Results results;
  for (const float limit : {3.0f, 100.0f}) {
    const Buffer in = upload(context, Random(1).uniforms(256, -limit, limit), {256});
    const Buffer out(context, "GELU's results", {2, 256});
    gelu(context, out[0], in);
    gelu_backward(context, out[1], in, in);
    results.push_back({download(out)});
  }
  return results;
}

std::unique_ptr<Gpt> best_form(Context& context, const GptConfig& config, Recompute recompute) {
  const Span span(context, "GPT");
  if (!context.tuned("GPT")) return textbook_gpt(config);
  return std::make_unique<FusedGpt>(config, recompute);
}

// An edit may single out a layer or a head. So the first small model is as deep and as long as the
// real one, and the second has as many heads.
void hold_gpt_to_plain(Context& context, GptConfig small) {
  const auto make = [&](Context& each) { return best_form(each, small, Recompute::none); };
  const int64_t heads = small.heads;
  fast::hold_to_plain(context, try_gelu);

  small.vocabulary = 61, small.heads = 2, small.width = 16, small.inner = 64;
  if (context.emulated()) small.layers = std::min<int64_t>(small.layers, 2);
  fast::hold_model_to_plain(context, make);
  if (heads <= 2) return;

  small.positions = 4, small.heads = std::min<int64_t>(heads, 32), small.width = 4 * small.heads;
  fast::hold_model_to_plain(context, make);
}

}  // namespace

std::unique_ptr<Gpt> make_gpt(Context& context, const GptConfig& config, Recompute recompute) {
  check_config(config);
  const bool fp8 = context.settings().precision == Precision::fp8;
  hold_gpt_to_plain(context, config);
  if (recompute == Recompute::none && !fp8) return best_form(context, config, recompute);

  // Only the fused model has these two. On plain kernels, it has yet to be held to the textbook's.
  Settings settings = context.settings();
  settings.kernels = Kernels::fast;
  Context tuned(settings);
  if (!context.fast()) hold_gpt_to_plain(tuned, config);
  if (!(context.fast() ? context : tuned).tuned("GPT")) {
    throw InputError(fp8 ? "--precision fp8" : "--recompute",
                     " needs the fused model, which does not ",
                     "agree with gpt.cpp: leave the flag out, or edit fast/fused_gpt.cpp to match");
  }
  return std::make_unique<FusedGpt>(config, recompute);
}

}  // namespace pop
