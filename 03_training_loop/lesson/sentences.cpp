// The smallest loop's data, and what it prints.
#include "01_embedding/story.hpp"
#include "03_training_loop/lesson/parts.hpp"
#include "03_training_loop/versions.hpp"

namespace pop::training {

static std::unique_ptr<BatchSource> padded(const std::vector<std::vector<int>>& sentences) {
  std::vector<Example> examples;
  for (const std::vector<int>& ids : sentences) examples.push_back({ids});
  return padded_examples(std::move(examples), 24);
}

Sentences story_by_sentence(Context& context) {
  const std::vector<std::vector<int>> held_out = story_sentences(story_ids(2, 10'000));
  Sentences sentences;
  sentences.tokenizer = story_tokenizer();
  sentences.training = padded(story_sentences(story_ids(1, 1'000'000)));
  sentences.validation = padded(held_out);
  sentences.baseline =
      bigram_loss(*sentences.training, *sentences.validation, story_vocabulary_size);
  sentences.floor = story_floor(held_out);
  sentences.model = {story_vocabulary_size, 64, 64};
  fast::hold_lstm_to_plain(context, sentences.model.layers);
  return sentences;
}

void Attempt::finish(const Evaluation& validation) {
  val_loss = validation.loss;
  seconds = seconds_now() - started;
}

void introduce(Lesson& lesson, const Sentences& sentences, const TrainingConfig& config) {
  lesson.heading(concat("The smallest loop: ", sentences.model.vocabulary,
                        " words of synthetic stories, one sentence a step, SGD at ", config.lr));
}

// One sentence's loss says little, so a line shows the mean since the line before.
void print_loss(Lesson& lesson, Attempt& attempt, double loss) {
  attempt.losses.push_back(loss);
  const int64_t step = attempt.losses.size(), steps = attempt.config.steps, every = steps / 3;
  if (step > 1 && step % every != 0) return;
  const double mean = mean_of(attempt.losses, step - std::min(step, every), step);
  lesson.say("  step ", step, "/", steps, "  loss ", fixed(mean, 3));
}

}  // namespace pop::training
