// Does a model learn as well in fewer bits? The same run, once in each precision that the card has.
#include <cmath>

#include "05_gpt_mini/lesson/timed_steps.hpp"

namespace pop::gpt_lesson {
namespace {

struct Learned {
  Series curve;
  double train_loss, val_loss, seconds;
};

Learned learn(Lesson& lesson, const Settings& settings, const Preset& preset, int64_t vocabulary,
              const Dataset& dataset) {
  const std::string name = to_string(settings.precision);
  Context context(settings);
  Gpt model(gpt_config(preset.architecture, vocabulary));
  Trainer trainer(context, model, preset.recipe, *dataset.training);
  const double start = seconds_now();
  Learned learned{{name, {}, {}}, 0, 0, 0};
  while (trainer.steps() < preset.recipe.steps) {
    do {
      trainer.step();
    } while (trainer.steps() % 10 != 0 && trainer.steps() < preset.recipe.steps);
    const std::vector<StepRecord> records = trainer.collect();
    learned.train_loss = 0;
    for (const StepRecord& record : records) learned.train_loss += record.loss / records.size();
    learned.curve.x.push_back(trainer.steps());
    learned.curve.y.push_back(learned.train_loss);
    lesson.progress(concat(name, ": step ", trainer.steps(), " of ", preset.recipe.steps));
  }
  learned.seconds = seconds_now() - start;
  learned.val_loss = trainer.evaluate(*dataset.validation).loss;
  return learned;
}

}  // namespace

PrecisionTrial::PrecisionTrial() : preset(gpt_preset("gpt2")) {
  preset.recipe.steps = 200;
  preset.recipe.batch = 8;
  preset.recipe.lr = 3e-4;
  preset.architecture.context = 256;
}

void compare_precisions(Lesson& lesson, const GptFamily& family, PrecisionTrial trial) {
  lesson.refuse({"--precision"}, "on precisions, which tries them all");
  if (!card(lesson) || card(lesson)->architecture() < 80) {
    throw InputError("only a GPU from sm_80 on has more than one precision to compare");
  }
  Preset& preset = trial.preset;
  preset.recipe.warmup_steps = preset.recipe.steps / 4;
  Settings settings = card(lesson)->settings();
  Corpus corpus(lesson, trial.data);
  const auto tokenizer = family.make_tokenizer(preset.tokenizer, 0, corpus);
  const Dataset dataset =
      family.open_data(corpus, *tokenizer, {preset.architecture.context, settings.seed});
  lesson.say(dataset.description);

  std::vector<Precision> precisions = {Precision::fp32, Precision::bf16};
  if (card(lesson)->architecture() >= 89) precisions.push_back(Precision::fp8);
  std::vector<Learned> runs;
  std::vector<Series> curves;
  std::vector<std::vector<std::string>> table = {
      {"", "training loss", "validation loss", "seconds"}};
  for (const Precision precision : precisions) {
    settings.precision = precision;
    const Learned& run =
        runs.emplace_back(learn(lesson, settings, preset, tokenizer->vocabulary_size(), dataset));
    curves.push_back(run.curve);
    table.push_back(
        {run.curve.name, fixed(run.train_loss, 4), fixed(run.val_loss, 4), fixed(run.seconds, 1)});
    lesson.record(run.curve.name + "/train_loss", run.train_loss);
    lesson.record(run.curve.name + "/val_loss", run.val_loss);
  }
  lesson.heading(concat("GPT-2 124M after ", preset.recipe.steps, " steps of ", preset.recipe.batch,
                        " × ", preset.architecture.context, " tokens"));
  lesson.table(table);
  for (size_t i = 1; i < runs.size(); ++i) {
    lesson.check_error(runs[i].curve.name + " learns as well as fp32",
                       std::abs(runs[i].val_loss / runs[0].val_loss - 1), 0.02);
  }
  if (!lesson.wants_pictures()) return;
  lesson.show({"precisions", "One run in each precision",
               "Each point is the mean of ten steps. The curves should lie on top of each other.",
               plot({"step"}, {"training loss (nats per token)"}, curves)});
}

}  // namespace pop::gpt_lesson
