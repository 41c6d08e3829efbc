#include "llm/commands/writing.hpp"

#include <algorithm>

namespace pop {
namespace {

// A stop text may come in several tokens, so whatever could be the start of one has to wait.
class StopTexts {
 public:
  explicit StopTexts(const std::vector<std::string>& texts) : texts_(texts) {}
  bool found() const { return found_; }

  std::string push(const std::string& piece) {  // returns what has proved to be no part of one
    if (found_) return "";
    waiting_ += piece;
    size_t safe = waiting_.npos;
    for (const std::string& text : texts_) safe = std::min(safe, waiting_.find(text));
    found_ = safe != waiting_.npos;
    if (!found_) {
      for (safe = 0; safe < waiting_.size() && !begins_one(safe);) ++safe;
    }
    std::string text = waiting_.substr(0, safe);
    waiting_.erase(0, found_ ? waiting_.npos : safe);
    return text;
  }

  const std::string& rest() const { return waiting_; }

 private:
  bool begins_one(size_t from) const {
    return std::any_of(texts_.begin(), texts_.end(), [&](const std::string& text) {
      return starts_with(text, std::string_view(waiting_).substr(from));
    });
  }

  const std::vector<std::string>& texts_;
  std::string waiting_;
  bool found_ = false;
};

}  // namespace

// [region write]
Written write_text(Sampler& sampler, const Tokenizer& tokenizer, const Stops& stops,
                   const Sampling& sampling, Random random,
                   const std::function<void(const std::string&)>& out) {
  TextStream stream(tokenizer);
  for (const int id : sampler.text())
    stream.push(id);  // so that it knows whether a space comes first
  StopTexts watch(stops.texts);

  std::vector<int> ids;
  bool ended = false;
  for (int64_t t = 0; t < stops.tokens && !ended && !watch.found(); ++t) {
    const int id = sampler.draw(sampling, random.stream(t));
    sampler.add(id);
    ids.push_back(id);
    ended = std::count(stops.ids.begin(), stops.ids.end(), id) > 0;
    if (!ended) out(watch.push(stream.push(id)));
  }
  out(watch.push(stream.finish()));
  out(watch.rest());
  return {ids, watch.found() ? "stop" : ended ? "eos" : "length"};
}
// [endregion]

std::string sample_text(Context& context, Model& model, const Tokenizer& tokenizer,
                        const std::vector<int>& prompt, int64_t tokens, const Sampling& sampling) {
  Sampler sampler(context, model, tokenizer);
  sampler.start(prompt);
  const Random random = Random(context.seed()).stream("sampling").stream(0);
  const Stops stops = {tokens, tokenizer.stop_ids()};
  TextStream stream(tokenizer);
  std::string text;
  for (const int id : prompt) text += stream.push(id);
  write_text(sampler, tokenizer, stops, sampling, random,
             [&](const std::string& piece) { text += piece; });
  return text;
}

}  // namespace pop
