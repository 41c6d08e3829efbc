// In training the model always reads the true words so far. When it writes, it reads its own.
#include <algorithm>

#include "03_training_loop/lesson/parts.hpp"
#include "03_training_loop/sampler/sampler.hpp"

namespace pop::training {
namespace {

using Ids = std::vector<int>;
constexpr int given = 3;  // the cue and two words

Ids sentence_at(const Sentences& sentences, int64_t index) {
  const Batch batch = read_batch(*sentences.validation, sentences.model.vocabulary, index, 1);
  Ids ids = {batch.ids[0]};
  ids.insert(ids.end(), batch.targets.begin(), batch.targets.begin() + batch.counted);
  return ids;
}

// [region guesses]
// The likeliest word for each place in the sentence, after its first few.
Ids guesses(Sampler& sampler, const Ids& truth, bool forced) {
  Ids guessed(truth.begin(), truth.begin() + given);
  sampler.start(guessed);
  for (size_t t = given; t < truth.size(); ++t) {
    guessed.push_back(sampler.draw({/*temperature=*/0}, Random(0)));
    sampler.add(forced ? truth[t] : guessed[t]);
  }
  return guessed;
}
// [endregion]

int agreement(const Ids& guessed, const Ids& truth) {
  int same = 0;
  for (size_t t = given; t < truth.size(); ++t) same += guessed[t] == truth[t];
  return same;
}

}  // namespace

void forced_and_free(Lesson& lesson, const Sentences& sentences, Model& model) {
  Sampler sampler(lesson.context(), model, *sentences.tokenizer);
  struct Trial {
    Ids truth, forced, free;
    int gap() const { return agreement(forced, truth) - agreement(free, truth); }
  };
  Trial widest;
  double words = 0, right_forced = 0, right_free = 0;
  for (int64_t index = 0; index < 100; ++index) {
    const Ids truth = sentence_at(sentences, index);
    const Trial trial = {truth, guesses(sampler, truth, true), guesses(sampler, truth, false)};
    if (index == 0 || trial.gap() > widest.gap()) widest = trial;
    words += truth.size() - given;
    right_forced += agreement(trial.forced, truth);
    right_free += agreement(trial.free, truth);
  }

  const auto text = [&](const Ids& ids) {
    return sentences.tokenizer->decode({ids.begin() + 1, ids.end()});
  };
  lesson.heading("Its guesses after two given words: the clearest of 100 sentences, and all 100");
  lesson.table({{"it reads", "right", ""},
                {"(the sentence)", "", text(widest.truth)},
                {"the true words", fixed(100 * right_forced / words, 0) + "%", text(widest.forced)},
                {"its own words", fixed(100 * right_free / words, 0) + "%", text(widest.free)}});
  lesson.record("teacher_forced_accuracy", right_forced / words);
  lesson.record("free_running_accuracy", right_free / words);
}

}  // namespace pop::training
