// The lesson's data, its table of losses, and a story by the model.
#include <algorithm>

#include "01_embedding/story.hpp"
#include "03_training_loop/sampler/sampler.hpp"
#include "05_gpt_mini/gelu.hpp"
#include "05_gpt_mini/lesson/parts.hpp"

namespace pop::gpt_lesson {
namespace {

void say_wrapped(Lesson& lesson, std::string text) {
  constexpr size_t columns = 94;
  while (text.size() > columns) {
    const size_t space = std::min(text.rfind(' ', columns), columns);
    lesson.say("  ", text.substr(0, space));
    text.erase(0, space + 1);
  }
  lesson.say("  ", text);
}

// Up to the line end, which ends a story.
std::vector<int> write_story(Context& context, Gpt& model, const Tokenizer& tokenizer) {
  Sampler sampler(context, model, tokenizer);
  sampler.start({});
  std::vector<int> ids;
  while (static_cast<int64_t>(ids.size()) < 2 * model.window()) {
    const int id = sampler.draw({0.6f}, Random(context.seed()).stream("story").stream(ids.size()));
    if (id == tokenizer.end_of_text_id()) break;
    sampler.add(ids.emplace_back(id));
  }
  return ids;
}

void show_pictures(Lesson& lesson, Gpt& model, const Tokenizer& tokenizer, const Series& training,
                   const Series& validation, double bigram, double floor, std::vector<int> story) {
  const std::vector<double> span = {0, training.x.back()};
  lesson.show({"loss", "Learning the stories",
               "The loss passes the bigram model's at once. The last stretch down to the floor is "
               "the model learning to look back for names and places.",
               plot({"step"}, {"loss (nats per token)", true},
                    {training,
                     validation,
                     {"bigram", span, {bigram, bigram}, Line::dashed},
                     {"floor", span, {floor, floor}, Line::dashed}})});

  story.resize(std::min<size_t>(story.size(), 20));
  if (story.empty()) return;
  lesson.show({"attention", "What the last block's heads look at",
               "A row is a token of the story that the model wrote, and shows its attention to "
               "the tokens up to itself.",
               attention_picture(attention_panels(lesson.context(), model, story).back(), tokenizer,
                                 story)});

  Series value{"gelu(x)", {}, {}}, slope{"its slope", {}, {}, Line::dashed};
  for (float x = -4; x <= 3; x += 0.0625f) {
    value.x.push_back(x);
    value.y.push_back(gelu_of(x));
    slope.y.push_back(gelu_slope(x));
  }
  slope.x = value.x;
  lesson.show({"gelu", "GELU", "The slope moves smoothly from 0 to 1, with a small dip on the way.",
               plot({"x"}, {"value"}, {value, slope})});
}

}  // namespace

Stories::Stories(Lesson& lesson, Gpt& model, int64_t batch, int64_t steps)
    : lesson_(lesson),
      model_(model),
      batch_(batch),
      steps_(steps),
      held_out_(story_ids(lesson.context().seed() + 1, 20'000)),
      training_(random_windows(story_ids(lesson.context().seed(), 500'000), model.window(),
                               lesson.context().seed())),
      validation_(consecutive_windows(held_out_, model.window())) {
  lesson.heading(concat("A GPT of ", with_commas(model.parameters.count()),
                        " parameters learns the stories (synthetic text)"));
  validate(0);
}

Batch Stories::batch(int64_t step) const {
  return read_batch(*training_, story_vocabulary_size, step * batch_, batch_);
}

void Stories::validate(int64_t step) {
  checks_.x.push_back(step);
  checks_.y.push_back(evaluate(lesson_.context(), model_, batch_, *validation_).loss);
}

void Stories::note(int64_t step, double loss) {
  lesson_.progress(concat("step ", step, " of ", steps_));
  losses_.x.push_back(step);
  losses_.y.push_back(loss);
  if (8 * step / steps_ > 8 * (step - 1) / steps_) validate(step);  // after each eighth
}

void Stories::conclude() {
  Lesson& lesson = lesson_;
  std::vector<std::vector<std::string>> table = {{"step"}, {"validation loss"}};
  for (const double step : checks_.x) table[0].push_back(fixed(step, 0));
  for (const double loss : checks_.y) table[1].push_back(fixed(loss, 3));
  lesson.table(table);

  const double loss = checks_.y.back(), floor = story_floor(held_out_, model_.window());
  const double bigram = bigram_loss(*training_, *validation_, story_vocabulary_size);
  const double left = (loss - floor) / (bigram - floor);
  lesson.say("  A bigram model gets ", fixed(bigram, 3), ", and the floor is ", fixed(floor, 3),
             ". In ", fixed(seconds_now() - started_, 1), " s the GPT went ",
             fixed(100 * (1 - left), 0), "% of the way.");
  lesson.record("val_loss", loss);
  lesson.record("baseline", bigram);
  lesson.record("floor", floor);
  const auto changes = {"--steps", "--lr", "--layers", "--heads", "--width"};
  if (std::none_of(changes.begin(), changes.end(), [&](auto flag) { return lesson.given(flag); })) {
    lesson.check_error("the share of the way that is left", left, 0.2);
  }

  const auto tokenizer = story_tokenizer();
  const std::vector<int> story = write_story(lesson.context(), model_, *tokenizer);
  lesson.heading("It writes");
  say_wrapped(lesson, tokenizer->decode(story));
  lesson.record("text", tokenizer->decode(story));
  if (lesson.wants_pictures()) {
    show_pictures(lesson, model_, *tokenizer, losses_, checks_, bigram, floor, story);
  }
}

}  // namespace pop::gpt_lesson
