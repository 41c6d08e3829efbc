// What each change does to the loss, the time of a step, and the KV cache.
#include <algorithm>

#include "01_embedding/story.hpp"
#include "03_training_loop/trainer/trainer.hpp"
#include "04_attention/versions.hpp"
#include "06_llama/lesson/parts.hpp"

namespace pop::llama_lesson {
namespace {

// By words, a small model spends hundreds of steps on a plateau, and luck decides when it leaves.
// By characters its loss falls steadily, so that short runs can be compared.
std::vector<int> story_characters(uint64_t seed, int64_t words) {
  const std::string text = story_tokenizer()->decode(story_ids(seed, words));
  return {text.begin(), text.end()};
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

// Each pair of a head of 64 is a hand of a clock. The plot follows three of them.
Figure rope_figure() {
  std::vector<Series> hands;
  for (const int pair : {4, 8, 14}) {
    Series& hand = hands.emplace_back(Series{concat("pair ", pair), {}, {}});
    for (int position = 0; position <= 96; ++position) {
      hand.x.push_back(position);
      hand.y.push_back(std::cos(position * RopeFrequencies().of_pair(pair, 32)));
    }
  }
  return {"rope", "Three of RoPE's 32 pairs",
          "A pair adds this much to the score of a query and an equal key. Fast pairs tell "
          "neighbours apart, and slow ones tell near from far.",
          plot({"distance (tokens)"}, {"cosine of the angle between them"}, hands)};
}

}  // namespace

void fill_in_and_check(LlamaConfig& sizes) {
  expect_heads_divide(sizes.width, sizes.heads);
  sizes.head_size = sizes.width / sizes.heads;
  sizes.inner = usual_inner_width(sizes.width);
  check_config(sizes);
}

Comparison::Comparison(Lesson& lesson, const TrainingConfig& config, int64_t length)
    : lesson_(lesson),
      config_(config),
      training_(random_windows(story_characters(lesson.context().seed(), 100'000), length,
                               lesson.context().seed())),
      validation_(
          consecutive_windows(story_characters(lesson.context().seed() + 1, 4'000), length)) {
  lesson.heading(concat("From GPT-2 to Llama: ", with_commas(config.steps),
                        " steps after each change, on the stories (synthetic text) by characters"));
}

void Comparison::train(const std::string& change, Transformer& model) {
  Context& context = lesson_.context();
  Trainer trainer(context, model, config_, *training_);
  Series curve{change, {}, {}};
  std::vector<double> milliseconds;
  double sum = 0;
  while (trainer.steps() < config_.steps) {
    lesson_.progress(concat(change, ": step ", trainer.steps() + 1, " of ", config_.steps));
    const double start = seconds_now();
    trainer.step();
    sum += trainer.collect().back().loss;
    milliseconds.push_back(1e3 * (seconds_now() - start));
    if (trainer.steps() % 10 != 0) continue;
    curve.x.push_back(trainer.steps());
    curve.y.push_back(std::exchange(sum, 0) / 10);
  }
  const KvCache one_token(context, model.layers(), 1, model.kv_width());
  rows_.push_back({model.parameters.count(), one_token.rows.bytes(),
                   trainer.evaluate(*validation_).loss, median(milliseconds), curve});
}

void Comparison::conclude() {
  Lesson& lesson = lesson_;
  std::vector<std::vector<std::string>> table = {
      {"", "parameters", "validation loss", "ms a step", "cache for a token"}};
  std::vector<Series> curves;
  for (const Row& row : rows_) {
    const std::string path = concat("changes/", curves.size(), '/');
    table.push_back({(curves.empty() ? "" : "+ ") + row.curve.name, with_commas(row.parameters),
                     fixed(row.loss, 3), significant(row.milliseconds),
                     concat(with_commas(row.cache_bytes), " bytes")});
    lesson.record(path + "name", row.curve.name);
    lesson.record(path + "parameters", row.parameters);
    lesson.record(path + "val_loss", row.loss);
    lesson.record(path + "ms_per_step", row.milliseconds);
    lesson.record(path + "cache_bytes_per_token", row.cache_bytes);
    curves.push_back(row.curve);
  }
  lesson.table(table);

  const double loss = rows_.back().loss;
  const double bigram = bigram_loss(*training_, *validation_, characters);
  lesson.say("  A bigram model gets ", fixed(bigram, 3),
             ". Try another --seed before you trust a small gap.");
  lesson.record("val_loss", loss);
  lesson.record("baseline", bigram);
  const auto given = [&](const std::string& flag) { return lesson.given(flag); };
  if (std::none_of(flags_of_the_learning.begin(), flags_of_the_learning.end(), given)) {
    lesson.check_error("the Llama's loss, as a share of the bigram's", loss / bigram, 0.25);
  }

  if (!lesson.wants_pictures()) return;
  lesson.show(rope_figure());
  if (config_.steps < 10) return;
  lesson.show({"loss", "The five models learning",
               "Each has one more change than the one before. A point is the mean of ten steps.",
               plot({"step"}, {"training loss (nats per token)", true}, curves)});
}

}  // namespace pop::llama_lesson
