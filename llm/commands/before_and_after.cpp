#include "llm/commands/before_and_after.hpp"

#include "llm/commands/writing.hpp"

namespace pop {
namespace {

void announce(Run& run, const Snapshot& snapshot, const char* what_follows) {
  run.heading(concat("Validation loss ", fixed(snapshot.loss, 4), " ", snapshot.when,
                     " fine-tuning. ", what_follows));
  run.record(snapshot.when + "/val_loss", snapshot.loss);
}

}  // namespace

void show_answers(Run& run, Context& context, const Snapshot& snapshot, const Dataset& dataset) {
  announce(run, snapshot, "On held-out questions:");
  const Tokenizer& tokenizer = snapshot.tokenizer;
  Sampler sampler(context, snapshot.model, tokenizer);
  for (size_t i = 0; i < dataset.questions.size(); ++i) {
    const auto& [question, prompt] = dataset.questions[i];
    run.say("> ", characters_in(question) > 200 ? excerpt(question) : question);
    sampler.start(prompt);
    const Written answer = write_text(sampler, tokenizer, {40, tokenizer.stop_ids()}, {0},
                                      Random(0), [](const std::string&) {});
    run.say(answer.text, answer.reason == "length" ? " ..." : "", '\n');
    run.record(concat(snapshot.when, "/answers/", i, "/question"), question);
    run.record(concat(snapshot.when, "/answers/", i, "/text"), answer.text);
    if (i == 0) run.record(snapshot.when + "/text", answer.text);
  }
}

void show_sample(Run& run, Context& context, const Snapshot& snapshot, const Dataset& dataset) {
  announce(run, snapshot, "A sample:");
  const Tokenizer& tokenizer = snapshot.tokenizer;
  Batch opening = read_batch(*dataset.validation, tokenizer.vocabulary_size(), 0, 1);
  opening.ids.resize(std::min<int64_t>(opening.counted, 16));
  const std::string text = sample_text(context, snapshot.model, tokenizer, opening.ids, 60, {0.8f});
  run.say(text, '\n');
  run.record(snapshot.when + "/text", text);
}

}  // namespace pop
