// The experiments of chapter 05 that need a saved model or a data set.
#include <algorithm>
#include <cmath>

#include "05_gpt_mini/lesson/problems.hpp"
#include "05_gpt_mini/lesson/timed_steps.hpp"
#include "llm/commands/stored_model.hpp"

namespace pop {
namespace {

using namespace gpt_lesson;

struct Inspection {
  std::string model;
  std::string prompt = "When Mary and John went to the store, John gave a drink to";
  int64_t tokens = 48;
  std::string logits_file;
};

struct PrecisionTrial {
  int64_t steps = 200, batch = 8, context = 256;
  std::string data = "tinyshakespeare";
};

// For each of four habits, finds the head that has it most.
void show_attention(Lesson& lesson, const Toolkit& kit, const Inspection& options) {
  StoredModel stored(lesson, lesson.context(), kit, find_model(kit.architecture, options.model));
  Gpt& model = static_cast<Gpt&>(*stored.model);
  const std::vector<int> ids = stored.tokenizer->encode(options.prompt);
  const int length = ids.size();
  if (length < 3 || length > std::min<int64_t>(model.window(), 128)) {
    throw InputError("--prompt has ", length, " tokens: give from 3 to ",
                     std::min<int64_t>(model.window(), 128));
  }
  stored.load_for_reading();
  const auto layers = attention_panels(lesson.context(), model, ids);

  const std::pair<const char*, std::function<bool(int, int)>> habits[] = {
      {"the token before", [](int query, int key) { return key == query - 1; }},
      {"an earlier copy",
       [&](int query, int key) { return key < query && ids[key] == ids[query]; }},
      {"what followed that copy",
       [&](int query, int key) { return key > 0 && key < query && ids[key - 1] == ids[query]; }},
      {"the first token", [](int query, int key) { return query > 0 && key == 0; }},
  };
  std::vector<Panel> chosen;
  std::vector<std::vector<std::string>> table = {{"looks at", "most of all", "share"}};
  for (const auto& [habit, counts] : habits) {
    const Panel* best = nullptr;
    double best_share = 0;
    for (const std::vector<Panel>& panels : layers) {
      for (const Panel& panel : panels) {
        double sum = 0, queries = 0;
        for (int query = 0; query < length; ++query) {
          bool any = false;
          for (int key = 0; key <= query; ++key) {
            if (!counts(query, key)) continue;
            sum += panel.values[query * length + key];
            any = true;
          }
          queries += any;
        }
        if (sum > best_share * queries) best = &panel, best_share = sum / queries;
      }
    }
    if (!best) continue;
    table.push_back({habit, best->title, fixed(100 * best_share, 0) + "%"});
    chosen.push_back(*best);
    chosen.back().title += concat(": ", habit);
  }
  lesson.heading(concat("The habits of ", layers.size() * layers[0].size(), " heads"));
  lesson.table(table);
  if (!lesson.wants_pictures()) return lesson.say("  Add --report FILE.html to see their maps.");
  lesson.show(
      {"attention", "Heads with a habit",
       "A row is a token of the prompt, and shows its attention to the tokens up to itself.",
       attention_picture(chosen, *stored.tokenizer, ids)});
}

std::vector<float> logits_at_once(Context& context, Gpt& model, const std::vector<int>& ids) {
  const int64_t length = ids.size();
  Arena arena(context);
  model.allocate(context, arena, {1, length});
  const Tensor features = model.forward({context, upload(context, ids, {1, length})})[0];
  const Head head = model.head();
  const Buffer logits(context, "logits", {length, head.weight.size(0)});
  linear(context, logits, features, head.weight.transposed(), head.bias);
  return download(logits.slice(1, 0, head.vocabulary));
}

std::vector<float> logits_one_by_one(Context& context, Gpt& model, const std::vector<int>& ids) {
  const auto decoder = model.decoder(context);
  std::vector<float> all;
  for (const int id : ids) {
    for (const float logit : download(decoder->feed({id}))) all.push_back(logit);
  }
  return all;
}

// The KV cache changes the cost of a token, and nothing else.
void try_the_cache(Lesson& lesson, const Toolkit& kit, const Inspection& options) {
  Context& context = lesson.context();
  StoredModel stored(lesson, lesson.context(), kit, find_model(kit.architecture, options.model));
  Gpt& model = static_cast<Gpt&>(*stored.model);
  if (options.tokens > model.window()) {
    throw InputError("--tokens gives ", options.tokens, " tokens, and this model reads from 1 to ",
                     model.window());
  }
  stored.load_for_reading();
  const int64_t vocabulary = model.config.vocabulary;
  const std::vector<int> ids = Random(context.seed()).integers(options.tokens, vocabulary);

  if (!options.logits_file.empty()) {
    expect_replaceable(options.logits_file, lesson.inputs(), "a file of logits",
                       [](std::string_view start) {
                         return start.find(R"("uncached":{"data_offsets")") != start.npos;
                       });
  }

  const std::vector<float> at_once = logits_at_once(context, model, ids);
  const std::vector<float> cached = logits_one_by_one(context, model, ids);
  lesson.check_error(concat("cached logits = uncached, at all ", ids.size(), " positions"),
                     compare(cached, at_once).error,
                     tolerance_of_a_pass(context.type(), model.config));
  lesson.record("ids", ids);
  if (!options.logits_file.empty()) {
    const Shape shape{options.tokens, vocabulary};
    write_safetensors(options.logits_file, {{"uncached", view(at_once).reshaped(shape)},
                                            {"cached", view(cached).reshaped(shape)}});
  }
  if (context.emulated() || options.tokens < 2) return;

  // The cost of one more token at the end of that text.
  const auto decoder = model.decoder(context);
  const auto milliseconds = [&](const std::vector<int>& known, const std::vector<int>& fed) {
    double least = 1e300;
    for (int run = 0; run < 2; ++run) {
      decoder->reset();
      if (!known.empty()) decoder->feed(known);
      context.synchronize();
      const double start = seconds_now();
      decoder->feed(fed);
      context.synchronize();
      least = std::min(least, 1e3 * (seconds_now() - start));
    }
    return significant(least);
  };
  lesson.table({{concat("token ", ids.size()), "ms"},
                {"reading the whole text again", milliseconds({}, ids)},
                {"with the cache", milliseconds({ids.begin(), ids.end() - 1}, {ids.back()})}});
}

struct Curve {
  Series curve;
  double train_loss, val_loss, seconds;
};

Curve learn(Lesson& lesson, const Architecture& gpt, const Settings& settings, const Preset& preset,
            int64_t vocabulary, const Dataset& dataset) {
  const std::string name = to_string(settings.precision);
  Context context(settings);
  const auto model = gpt.make_model(context, gpt.new_config(preset.sizes, vocabulary), "none");
  Trainer trainer(context, *model, preset.training, *dataset.training);
  const double start = seconds_now();
  Curve learned{{name, {}, {}}, 0, 0, 0};
  while (trainer.steps() < preset.training.steps) {
    do {
      trainer.step();
    } while (trainer.steps() % 10 != 0 && trainer.steps() < preset.training.steps);
    const std::vector<StepRecord> records = trainer.collect();
    learned.train_loss = 0;
    for (const StepRecord& record : records) learned.train_loss += record.loss / records.size();
    learned.curve.x.push_back(trainer.steps());
    learned.curve.y.push_back(learned.train_loss);
    lesson.progress(concat(name, ": step ", trainer.steps(), " of ", preset.training.steps));
  }
  learned.seconds = seconds_now() - start;
  learned.val_loss = trainer.evaluate(*dataset.validation).loss;
  return learned;
}

// Does a model learn as well in fewer bits? The same run, once in each precision that the GPU has.
void compare_precisions(Lesson& lesson, const Toolkit& kit, const PrecisionTrial& trial) {
  lesson.refuse({"--precision"}, "on precisions, which tries them all");
  if (!real_gpu(lesson)) throw InputError("only a GPU has more than one precision to compare");
  Preset preset = kit.architecture.preset("gpt2");
  preset.sizes.context = trial.context;
  preset.training.steps = trial.steps;
  preset.training.batch = trial.batch;
  preset.training.lr = 3e-4;
  preset.training.warmup_steps = preset.training.steps / 4;
  Settings settings = real_gpu(lesson)->settings();
  Corpus corpus(lesson, trial.data);
  const auto tokenizer = kit.data->make_tokenizer(preset.tokenizer, 0, corpus);
  const Dataset dataset =
      kit.data->open_data(corpus, *tokenizer, {preset.sizes.context, settings.seed});
  lesson.say(dataset.description);

  std::vector<Curve> runs;
  std::vector<Series> curves;
  std::vector<std::vector<std::string>> table = {
      {"", "training loss", "validation loss", "seconds"}};
  for (const Precision precision :
       {Precision::fp32, Precision::bf16, Precision::fp16, Precision::fp8}) {
    if (real_gpu(lesson)->architecture() < architecture_for(precision)) continue;
    settings.precision = precision;
    const Curve& run = runs.emplace_back(
        learn(lesson, kit.architecture, settings, preset, tokenizer->vocabulary_size(), dataset));
    curves.push_back(run.curve);
    table.push_back(
        {run.curve.name, fixed(run.train_loss, 4), fixed(run.val_loss, 4), fixed(run.seconds, 1)});
    lesson.record(run.curve.name + "/train_loss", run.train_loss);
    lesson.record(run.curve.name + "/val_loss", run.val_loss);
  }
  lesson.heading(concat("GPT-2 124M after ", preset.training.steps, " steps of ",
                        preset.training.batch, " × ", preset.sizes.context, " tokens"));
  lesson.table(table);
  for (size_t i = 1; i < runs.size(); ++i) {
    const double allowed = runs[i].curve.name == "fp16" ? 0.005 : 0.02;
    lesson.check_error(runs[i].curve.name + " learns as well as fp32",
                       std::abs(runs[i].val_loss / runs[0].val_loss - 1), allowed);
  }
  if (!lesson.wants_pictures()) return;
  lesson.show({"precisions", "One run in each precision",
               "Each point is the mean of ten steps. The curves should lie on top of each other.",
               plot({"step"}, {"training loss (nats per token)"}, curves)});
}

}  // namespace

void add_gpt_experiments(Program& program, const Toolkit& kit) {
  Inspection& options = program.own<Inspection>();
  const auto inspect = [&](const char* name, const char* help, auto* body, bool text) -> Flags& {
    Flags& flags = program.experiment(name, help, [&, body](Lesson& l) { body(l, kit, options); });
    flags.add("--model", options.model, "A checkpoint's folder, or a name such as gpt2");
    kit.data->add_flags(flags, text);
    return flags;
  };
  inspect("attention", "Show what a model's heads look at", show_attention, true)
      .add("--prompt", options.prompt, "The text to read");
  inspect("cache", "Compare a model's logits and speed with and without the KV cache",
          try_the_cache, false)
      .add("--tokens", options.tokens, "How many random tokens to read", 1, 4096)
      .add("--logits", options.logits_file, "A safetensors file to write both sets of logits to");

  PrecisionTrial& trial = program.own<PrecisionTrial>();
  program
      .experiment("precisions", "Train GPT-2 124M in each precision, and compare the losses",
                  [&](Lesson& lesson) { compare_precisions(lesson, kit, trial); })
      .add("--data", trial.data, "A text file, shards, or the name of a download")
      .add("--steps", trial.steps, "Steps of each run", 1, 1e7)
      .add("--batch", trial.batch, "Sequences in each step", 1, 1 << 20)
      .add("--context", trial.context, "Tokens in a sequence", 1, 1 << 16);
}

}  // namespace pop
