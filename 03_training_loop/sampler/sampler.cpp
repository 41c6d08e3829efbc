#include "03_training_loop/sampler/sampler.hpp"

#include <algorithm>

#include "03_training_loop/versions.hpp"

namespace pop {

Sampler::Sampler(Context& context, Model& model, const Tokenizer& tokenizer)
    : context_(context),
      tokenizer_(tokenizer),
      window_(model.window() > 0 ? model.window() : INT64_MAX),
      decoder_(model.decoder(context)),
      token_(context, "a token", {1}, Type::i32) {
  fast::hold_sampling_to_plain(context);
}

int64_t Sampler::start(std::vector<int> prompt, size_t shared) {
  if (prompt.empty()) prompt.push_back(tokenizer_.empty_prompt_id());
  const int64_t cut = std::max<int64_t>(static_cast<int64_t>(prompt.size()) - window_, 0);
  if (texts_.size() > 1) decoder_->branch(1, 0);
  texts_.assign(1, {prompt.begin() + cut, prompt.end()});
  read_ = cut > 0 ? 0 : decoder_->rewind(std::min(shared, read_));
  return cut;
}

int64_t Sampler::branch(int64_t texts, int64_t tokens) {
  catch_up();  // once for all of them
  const int64_t length = std::min(static_cast<int64_t>(read_) + tokens, window_);
  texts_.resize(decoder_->branch(texts, length), std::vector(text()));
  return static_cast<int64_t>(texts_.size());
}

// Feeds the decoder what it has not read. Once the window is full, it starts again from the newer
// half. To drop just the oldest token would mean reading the whole window again for every token.
void Sampler::catch_up() {
  if (static_cast<int64_t>(text().size()) > window_) {
    for (std::vector<int>& each : texts_) each.erase(each.begin(), each.end() - (window_ + 1) / 2);
    read_ = 0;
  }
  if (read_ == 0) decoder_->reset();
  std::vector<int> fresh;
  for (const auto& each : texts_) fresh.insert(fresh.end(), each.begin() + read_, each.end());
  if (!fresh.empty()) logits_ = decoder_->feed(fresh);
  read_ = text().size();
}

Tensor Sampler::logits(size_t text) {
  catch_up();
  const Tensor row = logits_.rank() == 1 ? logits_ : logits_[static_cast<int64_t>(text)];
  return row.slice(0, 0, tokenizer_.vocabulary_size());  // an embedding may have more
}

int Sampler::draw(const Sampling& sampling, Random random, size_t text) {
  draw_token(context_, token_, logits(text), sampling, random);
  const int id = decoder_->fetch(token_);
  if (id < 0) throw std::runtime_error("the model's logits are NaN or infinite");
  return id;
}

}  // namespace pop
