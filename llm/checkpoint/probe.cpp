#include "llm/checkpoint/probe.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "common/compare.hpp"
#include "common/random.hpp"
#include "common/support/emulation.hpp"
#include "llm/data/dataset.hpp"

namespace pop {
namespace {

constexpr double most_error = 3e-5;  // of rounding, on any device and with any compiler
constexpr std::string_view edited_mark = "-edited";

// A model's own class in transformers only warns of another model_type, but fails on these.
constexpr const char* activation_keys[] = {"activation_function", "hidden_act"};

std::vector<float> last_logits(const Architecture& architecture, Context& context,
                               const ProbeTrial& trial) {
  ModelSizes sizes{trial.layers, probe_heads, probe_width, trial.length};
  sizes.more_keys = architecture.probe_keys;
  const JsonField config = architecture.new_config(sizes, probe_vocabulary);
  const std::unique_ptr<Model> model = architecture.make_model(context, config, "none");
  Arena arena(context);
  model->parameters.allocate(context, arena, false);
  for (const Parameter& p : model->parameters.table()) {
    copy(p.stored(model->parameters.masters),
         view(probe_weights(p.name, p.shape.count(), trial.scale)));
  }
  model->allocate(context, arena, {1, trial.length});

  const Buffer ids = upload(context, probe_ids(trial.length), {1, trial.length});
  const Tensor last = model->forward({context, ids})[0].slice(0, trial.length - 1, 1);
  const Head head = model->head();
  const Buffer logits(context, "logits", {1, head.weight.size(0)});
  linear(context, logits, last, head.weight.transposed(), head.bias);
  std::vector<float> values = download(logits.slice(1, 0, probe_vocabulary));
  for (float& value : values) value = std::isfinite(value) ? value : 0;  // JSON has no infinity
  return values;
}

bool agree(const Probe& ours, const Probe& theirs) {
  const auto close = [](const auto& a, const auto& b) { return compare(a, b).error <= most_error; };
  return std::equal(ours.begin(), ours.end(), theirs.begin(), theirs.end(), close);
}

bool is_marked(const JsonField& config) {
  return config["model_type"] && ends_with(config["model_type"].text(), edited_mark);
}

}  // namespace

std::vector<float> probe_weights(const std::string& name, int64_t count, float scale) {
  return Random(fingerprint(name)).uniforms(count, -scale, scale);
}

std::vector<int> probe_ids(int64_t length) { return Random(1).integers(length, probe_vocabulary); }

Maths::Maths(const Architecture& architecture, const Context& context) {
  Settings settings = context.settings();
  settings.kernels = Kernels::plain;
  settings.precision = Precision::fp32;
  emulation::unchecked([&] {
    Context plain(settings);
    plain.stepped_aside = {"matmul", "attention"};  // a learner's projects may round to 16 bits
    for (const ProbeTrial& trial : probe_trials) {
      probe_.push_back(last_logits(architecture, plain, trial));
    }
  });
  edited_ = !agree(probe_, architecture.stock_probe);
}

void Maths::admit(Output& output, const Checkpoint& checkpoint) const {
  Probe theirs;
  for (const JsonField& trial : checkpoint.notes()["probe"].items()) {
    theirs.emplace_back();
    for (const JsonField& logit : trial.items()) theirs.back().push_back(logit.number(-4e38, 4e38));
  }
  const bool marked = is_marked(checkpoint.config());
  if (theirs.empty() && !marked) {
    if (!edited_) return;
    return output.note("This build's model has been edited, and the weights in ",
                       checkpoint.folder(),
                       " were trained without the edit. Expect a higher loss.");
  }
  if (agree(probe_, theirs)) return;
  throw InputError(checkpoint.folder(), " was trained ",
                   !marked   ? "before this build's model was edited. Undo the edit"
                   : edited_ ? "with another edit of the model than this build's. Go back to that"
                             : "with an edited model, and this build's is not. Make the same edit",
                   " and build again, or train a new model");
}

void Maths::sign(Json& config) const {
  Json& recorded = config[checkpoint_names::notes]["probe"];
  for (size_t trial = 0; trial < probe_.size(); ++trial) {
    for (const float logit : probe_[trial]) recorded[trial].push_back(as_written(logit));
  }
  if (!edited_) return;
  config["model_type"] = concat(config["model_type"].get<std::string>(), edited_mark);
  config.erase("architectures");
  for (const char* key : activation_keys) {
    if (config.contains(key)) config[key] = "edited";
  }
}

JsonField without_marks(const JsonField& config) {
  if (!is_marked(config)) return config;
  Json json = config.value();
  const std::string type = config["model_type"].text();
  json["model_type"] = type.substr(0, type.size() - edited_mark.size());
  for (const char* key : activation_keys) json.erase(key);
  return {json, config.origin()};
}

}  // namespace pop
