#include "03_training_loop/sampler.hpp"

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

Sampler::Sampler(Context& context, Model& model, const Tokenizer& tokenizer)
    : context_(context),
      tokenizer_(tokenizer),
      window_(model.window() > 0 ? model.window() : INT64_MAX),
      decoder_(model.decoder(context)),
      token_(context, "a token", {1}, Type::i32) {}

int64_t Sampler::start(std::vector<int> prompt) {
  if (prompt.empty()) prompt.push_back(tokenizer_.empty_prompt_id());
  const int64_t cut = std::max<int64_t>(static_cast<int64_t>(prompt.size()) - window_, 0);
  text_.assign(prompt.begin() + cut, prompt.end());
  read_ = 0;
  forgot_ = false;
  return cut;
}

// Feeds the decoder what it has not read. Once the window is full, it starts again from the newer
// half. To drop just the oldest token would mean reading the whole window again for every token.
Tensor Sampler::logits() {
  if (static_cast<int64_t>(text_.size()) > window_) {
    text_.erase(text_.begin(), text_.end() - (window_ + 1) / 2);
    read_ = 0;
    forgot_ = true;
  }
  if (read_ == 0) decoder_->reset();
  if (read_ < text_.size()) logits_ = decoder_->feed({text_.begin() + read_, text_.end()});
  read_ = text_.size();
  return logits_.flat().slice(0, 0, tokenizer_.vocabulary_size());  // an embedding may have more
}

void Sampler::add(int id) { text_.push_back(id); }

int Sampler::draw(const Sampling& sampling, Random random) {
  draw_token(context_, token_, logits(), sampling, random);
  const int id = download_ints(token_)[0];
  if (id < 0) throw std::runtime_error("the model's logits are NaN or infinite");
  return id;
}

// [region write]
Written Sampler::write(const Stops& stops, const Sampling& sampling, Random random,
                       const std::function<void(const std::string&)>& out) {
  TextStream stream(tokenizer_);
  for (const int id : text_) stream.push(id);  // so that it knows whether a space comes first
  StopTexts watch(stops.texts);

  std::vector<int> ids;
  bool ended = false;
  for (int64_t t = 0; t < stops.tokens && !ended && !watch.found(); ++t) {
    const int id = draw(sampling, random.stream(t));
    add(id);
    ids.push_back(id);
    ended = std::count(stops.ids.begin(), stops.ids.end(), id) > 0;
    if (!ended) out(watch.push(stream.push(id)));
  }
  out(watch.push(stream.finish()));
  out(watch.rest());
  return {ids, watch.found() ? "stop" : ended ? "eos" : "length"};
}
// [endregion]

std::vector<Candidate> Sampler::likeliest(int64_t count) {
  const std::vector<float> z = download(logits());
  const float largest = *std::max_element(z.begin(), z.end());
  std::vector<Candidate> all;
  double sum = 0;
  for (const float logit : z) {
    all.push_back({static_cast<int>(all.size()), std::exp(double{logit} - largest)});
    sum += all.back().probability;
  }
  if (!std::isfinite(sum)) throw std::runtime_error("the model's logits are NaN or infinite");

  std::stable_sort(all.begin(), all.end(), [](const Candidate& a, const Candidate& b) {
    return a.probability > b.probability;
  });
  all.resize(std::min<int64_t>(count, all.size()));
  for (Candidate& candidate : all) candidate.probability /= sum;
  return all;
}

std::string sample_text(Context& context, Model& model, const Tokenizer& tokenizer,
                        const std::vector<int>& prompt, int64_t tokens, const Sampling& sampling) {
  Sampler sampler(context, model, tokenizer);
  sampler.start(prompt);
  const Random random = Random(context.seed()).stream("sampling").stream(0);
  const Stops stops = {tokens, tokenizer.stop_ids()};
  TextStream stream(tokenizer);
  std::string text;
  for (const int id : prompt) text += stream.push(id);
  sampler.write(stops, sampling, random, [&](const std::string& piece) { text += piece; });
  return text;
}

}  // namespace pop
