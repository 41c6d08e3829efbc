// `merge`: a LoRA adapter and its base model, as one model that needs neither.
#include <nlohmann/json.hpp>

#include "llm/checkpoint/run_folder.hpp"
#include "llm/commands/stored_model.hpp"

namespace pop {
namespace {

struct MergeFlags {
  std::string model, out;
  bool overwrite = false;
};

void merge(Run& run, const Toolkit& kit, const MergeFlags& flags) {
  if (flags.out.empty()) run.refuse({"--overwrite"}, "without --out");
  const std::string from = find_model(kit.architecture, flags.model);
  StoredModel stored(run, run.context(), kit, from);
  if (!stored.adapter) {
    throw InputError(from, " is a whole model, and no LoRA adapter: there is nothing to merge");
  }
  stored.load_for_reading();

  Json config = stored.config_to_save();
  Json& notes = config[checkpoint_names::notes];
  const JsonField of_adapter = stored.checkpoint.notes();
  if (of_adapter["context"]) notes["context"] = of_adapter["context"].value();
  const Parameters& weights = stored.model->parameters;
  notes["run_id"] = concat(fingerprint(checksums(checkpoint_names::weight_tensors(weights))));

  RunFolder folder(flags.out.empty() ? new_run_folder(kit.architecture, "merged") : flags.out);
  folder.start(config, *stored.tokenizer, flags.overwrite, stored.files());
  folder.save_weights(weights);
  folder.finish();
  run.say("Merged ", from, " into the weights of ", stored.whole().folder(), ", and saved them in ",
          folder.path());
  run.record("model", from);
  run.record("out", folder.path());
}

}  // namespace

void add_merge_command(Program& program, const Toolkit& kit) {
  const auto f = std::make_shared<MergeFlags>();
  Flags& flags = program.command(
      "merge", "Make one model of a LoRA adapter and its base",
      [&kit, f](Run& run) { merge(run, kit, *f); }, Program::Uses::host_alone);
  flags.add("--model", f->model, "The adapter's folder; by default this stage's newest run")
      .add("--out", f->out, "The folder for the model; by default a new one under runs/")
      .add("--overwrite", f->overwrite, "Replace an earlier run in --out");
  kit.data->add_flags(flags, false);
}

}  // namespace pop
