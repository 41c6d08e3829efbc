// Attention maps of a trained model.
#include "04_attention/versions.hpp"
#include "05_gpt_mini/lesson/parts.hpp"

namespace pop::gpt_lesson {
namespace {

// A token by itself, without the space in front; a line end is spelled out.
std::string label(const Tokenizer& tokenizer, int id) {
  TextStream stream(tokenizer);
  std::string text = stream.push(id);
  text += stream.finish();
  if (text.size() > 1 && text[0] == ' ') text.erase(0, 1);
  return text == "\n" ? "\\n" : text;
}

}  // namespace

// The textbook's form of the model keeps every layer's output, and can borrow any form's weights.
std::vector<std::vector<Panel>> attention_panels(Context& context, const Gpt& model,
                                                 const std::vector<int>& ids) {
  const int heads = model.config.heads, length = ids.size();
  const std::unique_ptr<Gpt> textbook = textbook_gpt(model.config);
  Arena arena(context);
  textbook->parameters.share(model.parameters);
  textbook->allocate(context, arena, {1, length});
  textbook->forward({context, upload(context, ids, {1, length})});

  std::vector<std::vector<Panel>> layers;
  for (int64_t layer = 0; layer < model.config.layers; ++layer) {
    const Tensor qkv = textbook->activations[concat("h.", layer, ".attn.c_attn")];
    const Buffer maps = attention_maps(split_qkv(qkv, heads));
    std::vector<Panel>& panels = layers.emplace_back();
    for (int head = 0; head < heads; ++head) {
      panels.push_back(
          {concat("block ", layer, ", head ", head), length, length, download(maps[0][head])});
    }
  }
  return layers;
}

std::string attention_picture(const std::vector<Panel>& panels, const Tokenizer& tokenizer,
                              const std::vector<int>& ids) {
  std::vector<std::string> names;
  for (const int id : ids) names.push_back(label(tokenizer, id));
  return heat_maps({"key", false, names}, {"query", false, names}, "attention", panels);
}

}  // namespace pop::gpt_lesson
