// Folders as other programs write them, and settings that we must refuse.
#include <filesystem>
#include <nlohmann/json.hpp>

#include "05_gpt_mini/gpt.hpp"
#include "common/support/testing/testing.hpp"
#include "llm/checkpoint/huggingface/tokenizer.hpp"
#include "llm/commands/stored_model.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

const Toolkit kit{gpt2_architecture(), byte_pair_pipeline()};

// As a run does it: the model is made from the keys that we would write.
GptConfig config_from(const std::string& text) {
  Context context;
  const JsonField own = kit.architecture.own_config(parse_json(text, "config.json"), {});
  return static_cast<Gpt&>(*kit.architecture.make_model(context, own, "none")).config;
}

GptConfig parsed(const std::string& members) {
  return config_from("{\"model_type\": \"gpt2\"" + members + "}");
}

std::string refusal(const std::function<void()>& job) {
  try {
    job();
  } catch (const InputError& error) {
    return error.what();
  }
  return "it was accepted";
}

void check_mentions(const std::string& message, const std::string& part) {
  INFO(message);
  CHECK(message.find(part) != std::string::npos);
}

}  // namespace

TEST_CASE("a config's absent keys are GPT-2's, and a written config reads back the same") {
  const GptConfig small = parsed(", \"n_inner\": null, \"reorder_and_upcast_attn\": true");
  CHECK(textbook_gpt(small)->parameters.count() == 124'439'808);
  CHECK(small.dropout.attention == 0.1f);

  const GptConfig back = parsed(R"(, "vocab_size": 77, "n_positions": 9, "n_layer": 3, "n_head": 5,
      "n_embd": 35, "n_inner": 11, "embd_pdrop": 0.1, "attn_pdrop": 0.2, "resid_pdrop": 0.3)");
  CHECK(std::vector{back.vocabulary, back.positions, back.layers, back.heads, back.width,
                    back.inner} == std::vector<int64_t>{77, 9, 3, 5, 35, 11});
  CHECK(std::vector{back.dropout.embedding, back.dropout.attention, back.dropout.residual} ==
        std::vector{0.1f, 0.2f, 0.3f});
}

TEST_CASE("transformers' other names for a size, and for GPT-2's GELU, are honoured") {
  // No tensor's shape would give a wrong number of heads away.
  const GptConfig config = parsed(
      R"(, "n_head": 12, "num_attention_heads": 4, "hidden_size": 48, "num_hidden_layers": 3,
           "max_position_embeddings": 9, "activation_function": "gelu_accurate")");
  CHECK(std::vector{config.heads, config.width, config.inner, config.layers, config.positions} ==
        std::vector<int64_t>{4, 48, 192, 3, 9});
}

TEST_CASE("a setting that changes the maths, or an absurd size, is refused by name") {
  const std::pair<const char*, const char*> settings[] = {
      {"activation_function", "\"gelu\""},
      {"layer_norm_epsilon", "1e-6"},
      {"scale_attn_weights", "false"},
      {"scale_attn_by_inverse_layer_idx", "true"},
      {"add_cross_attention", "true"},
      {"is_causal", "false"},
      {"tie_word_embeddings", "false"},
      {"quantization_config", "{\"load_in_8bit\": true}"},
      {"pruned_heads", "{\"0\": [1]}"},
      {"n_layer", "1000000000000"},
      {"n_embd", "-768"},
      {"hidden_size", "0"},
      {"vocab_size", "\"many\""},
      {"attn_pdrop", "2"}};
  for (const auto& setting : settings) {
    const std::string member = concat(", \"", setting.first, "\": ", setting.second);
    check_mentions(refusal([&] { parsed(member); }), setting.first);
  }
  check_mentions(refusal([] { parsed(", \"n_head\": 7"); }), "7 heads");
  check_mentions(refusal([] { config_from(R"({"model_type": "llama"})"); }), "llama");
  check_mentions(refusal([] { config_from(R"({"width": 8})"); }), "GPT-2");
}

TEST_CASE("a folder loads with or without the prefix, masks and a copy of the head, or in parts") {
#ifndef POP_HAS_PCRE2
  skip("built without PCRE2");
#endif
  const auto tokenizer = train_bpe("pop pop pop corn corn corn", 260);
  const JsonField config = kit.architecture.new_config({2, 2, 6, 4}, tokenizer->vocabulary_size());
  Output output("", {});
  Context context;
  const auto model = kit.architecture.make_model(context, config, "none");
  Model& original = *model;
  Arena arena(context);
  original.parameters.allocate(context, arena, false);
  original.parameters.initialise(context.seed());
  const std::vector<float> mask(16, 1);

  for (const std::string prefix : {"", "transformer."}) {
    std::vector<NamedTensor> tensors;
    for (const Parameter& p : original.parameters.table()) {
      tensors.push_back({prefix + p.name, p.stored(original.parameters.masters)});
    }
    tensors.push_back({"lm_head.weight", tensors[0].tensor});
    tensors.push_back({prefix + "h.0.attn.bias", view(mask).reshaped({1, 1, 4, 4})});
    tensors.push_back({prefix + "h.1.attn.masked_bias", view(mask).slice(0, 0, 1)});

    const TemporaryFolder folder;
    folder.write("config.json", dumped(config.value()));
    write_safetensors(folder / "model.safetensors", tensors);
    check_mentions(refusal([&] { StoredModel(output, context, kit, folder.path()); }), "--merges");

    tokenizer->save(folder.path());
    StoredModel stored(output, context, kit, folder.path());
    stored.load_for_reading();
    CHECK(download(stored.model->parameters.masters) == download(original.parameters.masters));

    // The head may stand in for the embedding, but may not differ from it.
    write_safetensors(folder / "model.safetensors", {tensors.begin() + 1, tensors.end()});
    StoredModel head_only(output, context, kit, folder.path());
    head_only.load_for_reading();
    CHECK(download(head_only.model->parameters.masters) == download(original.parameters.masters));

    std::vector<NamedTensor> untied = tensors;
    const std::vector<float> other = random_values(1, tensors[0].tensor.count());
    untied[0].tensor = view(other).reshaped(tensors[0].tensor.shape);
    write_safetensors(folder / "model.safetensors", untied);
    check_mentions(
        refusal([&] { StoredModel(output, context, kit, folder.path()).load_for_reading(); }),
        "lm_head.weight");

    std::filesystem::remove(folder / "model.safetensors");
    folder.write("pytorch_model.bin", "PK");
    check_mentions(refusal([&] { StoredModel(output, context, kit, folder.path()); }),
                   "save_pretrained");

    Json parts;
    for (size_t i = 0; i < tensors.size(); ++i) parts[tensors[i].name] = i < 9 ? "one" : "two";
    folder.write("model.safetensors.index.json", dumped({{"weight_map", parts}}));
    write_safetensors(folder / "one", {tensors.begin(), tensors.begin() + 9});
    check_mentions(refusal([&] { StoredModel(output, context, kit, folder.path()); }),
                   folder / "two");
    write_safetensors(folder / "two", {tensors.begin() + 9, tensors.end()});
    StoredModel in_parts(output, context, kit, folder.path());
    in_parts.load_for_reading();
    CHECK(download(in_parts.model->parameters.masters) == download(original.parameters.masters));

    tensors.erase(tensors.begin() + 5);
    write_safetensors(folder / "model.safetensors", tensors);
    check_mentions(refusal([&] { StoredModel(output, context, kit, folder.path()); }),
                   "h.0.attn.c_attn.bias");
  }
}
