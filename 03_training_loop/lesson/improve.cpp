// What each improvement buys. Every config starts from the same weights and reads the same
// sentences, once.
#include "03_training_loop/lesson/parts.hpp"

namespace pop::training {
namespace {

// [region configs]
std::vector<Attempt> improvements(TrainingConfig config) {
  std::vector<Attempt> attempts;
  config.lr = 0.5;
  attempts.emplace_back("+ a tuned learning rate", config);

  config.batch = 16;
  config.steps /= config.batch;
  config.lr = 8;
  attempts.emplace_back("+ batches", config);

  config.lr = 100;
  attempts.emplace_back("  (a learning rate far too high)", config);

  config.clip = 0.03;
  attempts.emplace_back("+ clipping, which survives it", config);

  config.optimizer = "adamw";
  config.lr = 0.03;
  config.clip = 0.1;
  attempts.emplace_back("+ AdamW", config);

  config.warmup_steps = config.steps / 20;
  config.final_lr_share = 0;
  attempts.emplace_back("+ a schedule", config);
  return attempts;
}
// [endregion]

void show_table(Lesson& lesson, const Sentences& sentences, const std::vector<Attempt>& attempts) {
  std::vector<std::vector<std::string>> rows = {
      {"config", "batch", "lr", "seconds", "validation loss", "perplexity"}};
  const auto bound = [&](const char* name, const char* key, double loss) {
    rows.push_back({name, "", "", "", fixed(loss, 3), fixed(std::exp(loss), 2)});
    lesson.record(key, loss);
  };
  bound("bigram baseline", "baseline_loss", sentences.baseline);
  for (size_t i = 0; i < attempts.size(); ++i) {
    const Attempt& a = attempts[i];
    rows.push_back({a.name, concat(a.config.batch), concat(a.config.lr), fixed(a.seconds, 2),
                    fixed(a.val_loss, 3), significant(std::exp(a.val_loss))});
    lesson.record(concat("recipes/", i, "/name"), a.name);
    lesson.record(concat("recipes/", i, "/val_loss"), a.val_loss);
    lesson.record(concat("recipes/", i, "/seconds"), a.seconds);
  }
  bound("the best possible (the floor)", "floor_loss", sentences.floor);
  lesson.heading(concat("What each improvement buys, on the same ",
                        with_commas(attempts[0].config.steps), " sentences"));
  lesson.table(rows);
}

void show_curves(Lesson& lesson, const Sentences& sentences, const std::vector<Attempt>& attempts) {
  std::vector<Series> curves;
  for (const Attempt& attempt : attempts) {
    if (!(attempt.val_loss < attempt.losses[0])) continue;  // it would be off the chart
    Series curve = {attempt.name, {}, attempt.losses};
    for (size_t step = 1; step <= curve.y.size(); ++step) {
      curve.x.push_back(step * attempt.config.batch);
    }
    curves.push_back(smoothed(curve, 30));
  }
  lesson.show({"recipes", "What each improvement buys",
               "The training loss of each config, on sentences that it has not seen before.",
               plot_losses("sentences read", curves, sentences.baseline, sentences.floor)});
}

}  // namespace

std::unique_ptr<Trainer> improve(Lesson& lesson, const Sentences& sentences, const Attempt& first,
                                 Model& model) {
  std::vector<Attempt> attempts = {first};
  std::unique_ptr<Trainer> trainer;
  for (Attempt& attempt : improvements(first.config)) {
    lesson.progress("training: " + attempt.name);
    attempt.started = seconds_now();
    trainer =
        std::make_unique<Trainer>(lesson.context(), model, attempt.config, *sentences.training);
    while (trainer->steps() < attempt.config.steps) trainer->step();
    for (const StepRecord& record : trainer->collect()) attempt.losses.push_back(record.loss);
    attempt.finish(trainer->evaluate(*sentences.validation));
    attempts.push_back(attempt);
  }
  show_table(lesson, sentences, attempts);
  if (lesson.wants_pictures()) show_curves(lesson, sentences, attempts);
  return trainer;
}

}  // namespace pop::training
