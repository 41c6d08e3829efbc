// Too little text and too many steps: the model learns the sentences, and not the language.
#include <algorithm>

#include "01_embedding/story.hpp"
#include "03_training_loop/lesson/parts.hpp"

namespace pop::training {

void overfit(Run& run) {
  if (run.context().emulated())
    throw InputError("overfit is too long for the emulator: try --device cpu");
  const Sentences sentences = story_by_sentence(run.context());
  const BatchSource& unseen = *sentences.validation;
  std::vector<Example> few;
  for (const std::vector<int>& ids : story_sentences(story_ids(3, 2000))) few.push_back({ids});
  few.resize(96);
  const auto seen = padded_examples(few, unseen.length());

  TrainingConfig config;
  config.steps = 600;
  config.batch = 16;
  config.lr = 0.01;
  LstmModel model(sentences.model);
  Trainer trainer(run.context(), model, config, *seen);

  Series training = {"its 96 sentences", {}, {}}, validation = {"validation", {}, {}};
  std::vector<std::vector<std::string>> rows = {{"step", "passes", "training", "validation"}};
  while (trainer.steps() < config.steps) {
    for (int i = 0; i < 20; ++i) trainer.step();
    const int64_t step = trainer.steps();
    training.x.push_back(step);
    training.y.push_back(trainer.evaluate(*seen).loss);
    validation.y.push_back(trainer.evaluate(unseen, {256}).loss);
    if (step > 60 && step % 120 != 0) continue;
    rows.push_back({concat(step), concat(step * config.batch / seen->sequences()),
                    fixed(training.y.back(), 3), fixed(validation.y.back(), 3)});
  }
  validation.x = training.x;

  const auto best = std::min_element(validation.y.begin(), validation.y.end());
  run.heading("The loss of a model that has only 96 sentences to learn from");
  run.table(rows);
  run.say("  Validation was best at step ", validation.x[best - validation.y.begin()],
          ". The floor is ", fixed(sentences.floor, 3), ".");
  run.record("train_loss", training.y.back());
  run.record("val_loss", validation.y.back());
  run.record("best_val_loss", *best);
  run.record("floor_loss", sentences.floor);
  run.show({"overfitting", "Overfitting",
            "A training loss below the floor can only come from knowing the text by heart.",
            plot_losses("step", {training, validation}, sentences.baseline, sentences.floor)});
}

}  // namespace pop::training
