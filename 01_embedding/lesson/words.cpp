// Learning word vectors, and asking them questions.
#include <algorithm>
#include <cmath>

#include "01_embedding/lesson/parts.hpp"
#include "01_embedding/lesson/questions.hpp"
#include "01_embedding/skip_gram/skip_gram.hpp"
#include "01_embedding/tokenizers/words.hpp"

namespace pop::embedding {
namespace {

constexpr int64_t fewest_words = 100, fewest_kinds = 5, most_kinds = 50'000;
constexpr int64_t fewest_steps = 4'000, most_steps = 100'000;

struct Words {
  std::unique_ptr<Tokenizer> tokenizer;
  std::vector<int> text;        // without punctuation and unknown words
  std::vector<int> vocabulary;  // the ids that occur in it, commonest first
};

// A word that is rarely seen gets a vector of noise, and turns up in every answer.
int words_worth_learning(const std::string& text) {
  const auto tokenizer = word_tokenizer(text, most_kinds);
  std::vector<int64_t> counts(tokenizer->vocabulary_size());
  for (const int id : tokenizer->encode(text)) ++counts[id];
  const auto common =
      std::count_if(counts.begin() + 2, counts.end(), [](auto n) { return n >= 10; });
  return std::max(2 + static_cast<int>(common), 500);
}

Words read_words(Run& run, const Options& options) {
  std::string text = read_data(run, options);
  if (options.data != "story") text = lower_case(text);  // "King" and "king" pool their examples
  const int size = options.vocab_size ? *options.vocab_size : words_worth_learning(text);
  Words words{word_tokenizer(text, size), {}, {}};
  for (const int id : words.tokenizer->encode(text)) {
    if (is_word(words.tokenizer->token(id))) words.text.push_back(id);
  }
  for (int id = 0; id < words.tokenizer->vocabulary_size(); ++id) {
    if (is_word(words.tokenizer->token(id))) words.vocabulary.push_back(id);
  }
  const bool cut_short = words.tokenizer->vocabulary_size() == options.vocab_size;
  if (cut_short && words.vocabulary.size() < fewest_kinds) {
    throw InputError("--vocab-size ", size, " leaves ", words.vocabulary.size(),
                     " words beside the ", "punctuation, and at least ", fewest_kinds,
                     " are needed. Raise it");
  }
  if (words.text.size() < fewest_words || words.vocabulary.size() < fewest_kinds) {
    throw InputError(options.data, " has ", words.text.size(), " words, ", words.vocabulary.size(),
                     " of them different. At least ", fewest_words, " and ", fewest_kinds,
                     " are needed, and good vectors take some 100,000");
  }
  return words;
}

std::vector<Question> questions_of(const Options& options, const Words& words) {
  std::vector<std::string> texts = options.questions;
  if (texts.empty() && options.data == "story" && !options.vocab_size) {
    texts = {"Anna", "pasta", "France : Paris :: Italy : ?", "dog : barked :: duck : ?"};
  }
  std::vector<Question> questions;
  for (const std::string& text : texts) questions.push_back(parse_question(text, *words.tokenizer));
  for (size_t i = 0; texts.empty() && i < 4; ++i) {  // common words, but not the very commonest
    questions.push_back({words.vocabulary[i + words.vocabulary.size() * (i + 1) / 100]});
  }
  return questions;
}

Series train(Lesson& lesson, SkipGram& model, const WordExamples& examples, int64_t steps,
             float first_lr) {
  Series losses{"skip-gram", {}, {}};
  for (int64_t step = 0; step < steps; ++step) {
    const float lr = first_lr * (1 - static_cast<float>(step) / static_cast<float>(steps));
    model.step(examples.batch(step), lr);

    if (step % (steps / 100 + 1) != 0 && step != steps - 1) continue;
    losses.x.push_back(static_cast<double>(step));
    losses.y.push_back(model.last_loss());
    lesson.progress(concat("step ", step, " of ", steps, ", loss ", fixed(losses.y.back(), 2)));
    if (!std::isfinite(losses.y.back())) {
      throw std::runtime_error(concat("the loss is no longer a finite number at step ", step,
                                      ". Try a smaller --lr or --batch"));
    }
  }
  return losses;
}

}  // namespace

void learn_words(Lesson& lesson, const Options& options) {
  Context& context = lesson.context();
  const bool story = options.data == "story";
  const Words words = read_words(lesson, options);
  const std::vector<Question> questions = questions_of(options, words);
  const Tokenizer& tokenizer = *words.tokenizer;

  // A step adds up all its examples' updates to a row. With few rows to share, take fewer.
  const int64_t batch = lesson.given("--batch")
                            ? options.batch
                            : std::min<int64_t>(options.batch, 2 * words.vocabulary.size());
  const SkipGramShape shape{tokenizer.vocabulary_size(), options.width.value_or(story ? 32 : 64),
                            batch};
  const auto length = static_cast<int64_t>(words.text.size());
  const int64_t enough = story ? fewest_steps : std::clamp(length / 8, fewest_steps, most_steps);
  const int64_t steps = options.steps.value_or(context.emulated() ? 2 : enough);

  lesson.heading(concat("Word vectors from ", with_commas(length), " words of ",
                        story ? "synthetic stories" : options.data));
  SkipGram model(context, shape);
  const WordExamples examples(words.text, shape, options.window, context.seed());
  const Series losses = train(lesson, model, examples, steps, options.lr);
  lesson.say("  ", with_commas(shape.vocabulary), " tokens x ", shape.width, " numbers, ",
             with_commas(steps), " steps of ", batch, " examples: the loss went from ",
             fixed(losses.y.front(), 2), " to ", fixed(losses.y.back(), 2));
  lesson.record("words", length);
  lesson.record("vocabulary", shape.vocabulary);
  lesson.record("steps", steps);
  lesson.record("train_loss", losses.y.back());

  const WordMap map(model.word_vectors(), shape.width);
  answer(lesson, map, tokenizer, questions);
  if (story) {  // settings that the learner has changed may fail without anything being broken
    bool changed = context.emulated();
    for (const char* flag : {"--steps", "--width", "--lr", "--batch", "--window", "--vocab-size"}) {
      changed = changed || lesson.given(flag);
    }
    score_story_analogies(lesson, map, tokenizer, !changed);
  }

  if (!lesson.wants_pictures()) return;
  story && !options.vocab_size ? draw_story_map(lesson, map, tokenizer)
                               : draw_map(lesson, map, tokenizer, questions);
  lesson.show({"loss", "The loss of a batch, as training goes on",
               "It starts at 6 ln 2, where each of six candidates gets a belief of one half.",
               plot({"step"}, {"loss (nats per example)"}, {losses})});
}

}  // namespace pop::embedding
