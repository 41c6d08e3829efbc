// `describe`: what a model's small files say of it. It refuses whatever `sample` would refuse in
// them, and needs no weights, so `./course get` asks it before a long download.
#include "llm/checkpoint/huggingface/tokenizer.hpp"
#include "llm/commands/stored_model.hpp"

namespace pop {
namespace {

void describe(Run& run, const Toolkit& kit, const std::string& name) {
  const std::string folder = find_model(kit.architecture, name);
  const std::string whole = checkpoint_names::is_adapter(folder) ? find_base(folder) : folder;
  const JsonField stored = without_marks(read_json(whole + "/config.json"));
  const JsonField config = kit.architecture.own_config(stored, {});
  const std::unique_ptr<Model> model = kit.architecture.make_model(run.context(), config, "none");
  const std::unique_ptr<Tokenizer> tokenizer = kit.data->open_tokenizer(folder);
  const auto* byte_pairs = dynamic_cast<const BpeTokenizer*>(tokenizer.get());
  const bool chats = byte_pairs && !byte_pairs->files().chat_template.empty();
  const int64_t parameters = model->parameters.count();

  run.table({{"model", folder},
             {"type", config["model_type"].text()},
             {"parameters",
              concat(with_commas(parameters), " (", in_bytes(4.0 * parameters), " in fp32)")},
             {"context", with_commas(model->window()) + " tokens"},
             {"vocabulary", with_commas(tokenizer->vocabulary_size()) + " tokens"},
             {"chat template", chats ? "yes" : "no"}});
  run.record("model", folder);
  run.record("model_type", config["model_type"].text());
  run.record("parameters", parameters);
  run.record("context", model->window());
  run.record("vocabulary", tokenizer->vocabulary_size());
  run.record("chat_template", chats);
}

}  // namespace

void add_describe_command(Program& program, const Toolkit& kit) {
  const auto model = std::make_shared<std::string>();
  Flags& flags = program.command(
      "describe", "Show a model's sizes, or why it cannot run",
      [&kit, model](Run& run) { describe(run, kit, *model); }, Program::Uses::host_alone);
  flags.add("--model", *model, "A model's folder; by default this stage's newest run");
  kit.data->add_flags(flags, false);
}

}  // namespace pop
