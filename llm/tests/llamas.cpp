// Llama, Qwen2 and Qwen3: folders that transformers wrote, their settings, and the commands.
#include "llm/checkpoint/probe.hpp"
#include "llm/tests/ranks.hpp"
#include "llm/tests/workshop.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

// Float tensors by name, from the file that transformers_llamas.py wrote beside a model.
std::map<std::string, std::vector<float>> expected_of(const std::string& folder) {
  const Safetensors file(folder + "/expected.safetensors");
  std::map<std::string, std::vector<float>> all;
  for (const Safetensors::Entry& entry : file.entries()) {
    Shape shape;
    for (const int64_t size : entry.shape) shape.sizes[shape.rank++] = size;
    all[entry.name].resize(shape.count());
    file.read(view(all[entry.name]).reshaped(shape), entry);
  }
  return all;
}

void check_family(Context& context, const std::string& family) {
  INFO(family, " on ", context.describe());
  const Architecture llama = llama_architecture();
  const Checkpoint checkpoint(source_path("llm/tests/fixtures/" + family));
  const JsonField config = llama.own_config(checkpoint.config(), {});
  const std::unique_ptr<Model> model = llama.make_model(context, config, "none");
  CHECK(context.stepped_aside.empty());

  const auto expected = expected_of(checkpoint.folder());
  const std::vector<int> text(expected.at("ids").begin(), expected.at("ids").end());
  const int64_t length = text.size() - 1;
  Arena arena(context);
  model->parameters.allocate(context, arena, true);
  model->allocate(context, arena, {1, length, true});
  checkpoint.load_weights(model->parameters, [&](const std::string& name) {
    return llama.parameter_name(config, name);
  });

  const Buffer all = upload(context, text, {length + 1}), losses = poisoned(context, {length});
  const Buffer counted = upload(context, std::vector<float>{1.0f * length}, {1});
  const Pass pass{context, all.slice(0, 0, length).reshaped({1, length})};
  const Tensor features = model->forward(pass);
  const Head head = model->head();
  const Buffer logits = poisoned(context, {length, head.vocabulary});
  linear(context, logits, features, head.weight.slice(0, 0, head.vocabulary).transposed());
  CHECK_CLOSE(download(logits), expected.at("logits"), 1e-5);

  const Buffer d_features = poisoned(context, features.shape);
  classifier_loss(context, losses, d_features, features, head, all.slice(0, 1, length), counted);
  model->backward(pass, d_features);
  CHECK(model->parameters.table().size() + 2 == expected.size());
  for (const Parameter& p : model->parameters.table()) {
    INFO(p.name);
    CHECK_CLOSE(download(p.stored(model->parameters.gradients)), expected.at(p.name), 1e-4);
  }
}

JsonField own_config(const std::string& keys) {
  const std::string sizes = R"({"vocab_size": 9, "hidden_size": 8, "intermediate_size": 8,
      "num_hidden_layers": 1, "num_attention_heads": 2, )";
  return llama_architecture().own_config(parse_json(sizes + keys + "}", "config.json"), {});
}

}  // namespace

DEVICE_TEST("a Llama, a Qwen2 and a Qwen3 that transformers saved give its logits and gradients") {
  for (const Kernels kernels : {Kernels::plain, Kernels::fast}) {
    Context context(settings(kernels));
    for (const char* family : {"llama", "qwen2", "qwen3"}) check_family(context, family);
  }
}

DEVICE_TEST("an unedited Llama gives its stock probe") {
  CHECK(!Maths(llama_architecture(), Context(settings(Kernels::plain))).edited());
}

TEST_CASE("a Llama's setting that changes the maths is refused by name") {
  const std::pair<const char*, const char*> settings[] = {
      {R"("hidden_act": "gelu")", "hidden_act"},
      {R"("rope_scaling": {"type": "linear", "factor": 2})", "linear"},
      {R"("rope_parameters": {"rope_type": "yarn", "factor": 4})", "yarn"},
      {R"("rope_parameters": {"full_attention": {"rope_theta": 100}})", "full_attention"},
      {R"("partial_rotary_factor": 0.5)", "partial_rotary_factor"},
      {R"("rope_interleaved": true)", "rope_interleaved"},
      {R"("use_sliding_window": true)", "use_sliding_window"},
      {R"("layer_types": ["sliding_attention"])", "sliding_attention"},
      {R"("quantization_config": {"bits": 4})", "quantization_config"},
      {R"("num_key_value_heads": 3)", "key-value heads"},
      {R"("head_dim": 3)", "RoPE rotates pairs"}};
  for (const auto& setting : settings) {
    CHECK_THROWS_WITH_AS(own_config(concat(R"("model_type": "llama", )", setting.first)),
                         doctest::Contains(setting.second), InputError);
  }
  CHECK_THROWS_WITH_AS(own_config(R"("model_type": "mistral")"), doctest::Contains("mistral"),
                       InputError);
  CHECK_THROWS_WITH_AS(own_config(R"("model_type": "gpt2")"), doctest::Contains("stage 05"),
                       InputError);
  CHECK_NOTHROW(own_config(R"("model_type": "qwen2", "sliding_window": 4096)"));
}

TEST_CASE("RoPE's settings are read from older files too, and a tied head may be stored twice") {
  const std::string scaling = R"("rope_type": "llama3", "factor": 32, "low_freq_factor": 1,
      "high_freq_factor": 4, "original_max_position_embeddings": 8192)";
  const std::string start = R"("model_type": "llama", "tie_word_embeddings": true, )";
  const JsonField older =
      own_config(start + R"("rope_theta": 5e5, "rope_scaling": {)" + scaling + "}");
  const JsonField newer =
      own_config(start + R"("rope_parameters": {"rope_theta": 5e5, )" + scaling + "}");
  CHECK(dumped(older.value()) == dumped(newer.value()));
  CHECK(older["rope_theta"].number(0, 1e9) == 5e5);
  CHECK(older["rope_scaling"]["factor"].number(0, 1e9) == 32);
  CHECK(llama_architecture().parameter_name(older, "lm_head.weight") ==
        "model.embed_tokens.weight");
}

DEVICE_TEST("a Llama trains, resumes to the same bytes, evaluates, samples and is fine-tuned") {
  if (emulated()) skip("too many steps for the emulator");
  Workshop shop;
  shop.program = "06_llama";
  const Words train = {"train", "--data",        "text.txt", "--tokenizer", "char", "--layers",
                       "2",     "--width",       "16",       "--heads",     "2",    "--context",
                       "8",     "--batch",       "4",        "--dropout",   "0.1",  "--steps",
                       "6",     "--inner-width", "24"};
  const Finished whole = shop.succeed(train + Words{"--out", "whole"});
  CHECK(!contains(whole.err, "steps aside"));
  shop.succeed(train + Words{"--out", "parts", "--stop-after", "3"});
  shop.succeed({"train", "--resume", "parts"});
  CHECK(shop.checkpoint("parts", 6) == shop.checkpoint("whole", 6));

  const JsonField config = read_json(shop / "whole/config.json");
  CHECK(config["model_type"].text() == "llama");
  CHECK(config["num_key_value_heads"].integer(0, 9) == 1);
  CHECK(config["intermediate_size"].integer(0, 99) == 24);
  CHECK(shop.succeed({"eval", "--model", "whole"}).number("loss") ==
        doctest::Approx(whole.number("val_loss")).epsilon(1e-4));
  CHECK(shop.succeed({"sample", "--model", "whole", "--tokens", "20", "--ignore-eos"})
            .number("ids") == 20);
  const Words tune = {"train", "--model", "whole", "--data", "text.txt", "--lr", "0.01"};
  const Finished tuned = shop.succeed(tune + Words{"--steps", "12", "--recompute", "full"});
  CHECK(tuned.number("after/val_loss") < tuned.number("before/val_loss"));
  shop.refuse(tune + Words{"--kv-heads", "2"}, "--kv-heads cannot be used with --model");
  shop.refuse({"train", "--heads", "4", "--kv-heads", "3"}, "equal groups");
}

TEST_CASE("the plan of a Llama has the parameters of Llama 3.2 1B's blocks") {
  Workshop shop;
  shop.program = "06_llama";
  const Finished plan = shop.succeed({"train", "--preset", "llama-1b", "--plan"});
  CHECK(plan.number("parameters") == 1'235'814'400 - 2048 * (128'256 - 50'257));
}

DEVICE_TEST("two ranks train a Llama as one process does") {
  if (emulated()) skip("too many steps for the emulator");
  const RanksFolder folder;
  setenv("GPT", program_path("06_llama").c_str(), 1);
  folder.succeeds(folder.train() + "--out alone");
  folder.succeeds("mpirun -np 2 " + folder.train() +
                  "--shard-optimizer --micro-batch 2 --recompute selective --out two");
  folder.check_same_run("two", "alone");
}
