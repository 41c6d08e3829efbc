// The KV cache changes the cost of a token, and nothing else.
#include <algorithm>

#include "02_lstm_cell/linear.hpp"
#include "03_training_loop/commands/stored_model.hpp"
#include "05_gpt_mini/lesson/one_pass.hpp"
#include "05_gpt_mini/lesson/parts.hpp"
#include "common/compare.hpp"

namespace pop::gpt_lesson {
namespace {

void expect_fits(const Gpt& model, int64_t tokens, const char* flag) {
  if (tokens >= 1 && tokens <= model.window()) return;
  throw InputError(flag, " gives ", tokens, " tokens, and this model reads from 1 to ",
                   model.window());
}

std::vector<float> logits_at_once(Context& context, Gpt& model, const std::vector<int>& ids) {
  const OnePass pass(context, model, ids, Purpose::evaluation);
  const Head head = model.head();
  const Buffer logits(context, "logits", {pass.length, head.weight.size(0)});
  linear(context, logits, pass.features, head.weight.transposed());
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

}  // namespace

void try_the_cache(Lesson& lesson, const GptFamily& family, const Inspection& options) {
  Context& context = lesson.context();
  StoredModel stored(family, find_model(family, options.model));
  Gpt& model = static_cast<Gpt&>(*stored.model);
  expect_fits(model, options.tokens, "--tokens");
  stored.load_for_reading(context);
  const int64_t vocabulary = model.sizes().vocabulary;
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
                     tolerance_of_a_pass(context.type(), model.sizes()));
  lesson.record("ids", ids);
  if (!options.logits_file.empty()) {
    const Shape shape{options.tokens, vocabulary};
    write_safetensors(
        options.logits_file,
        {{"uncached", view(at_once).reshaped(shape)}, {"cached", view(cached).reshaped(shape)}},
        {});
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

}  // namespace pop::gpt_lesson
