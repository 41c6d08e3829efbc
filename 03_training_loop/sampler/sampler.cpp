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

std::vector<Guess> Sampler::likeliest(int64_t count) {
  const std::vector<float> z = download(logits());
  const float largest = *std::max_element(z.begin(), z.end());
  std::vector<Guess> all;
  double sum = 0;
  for (const float logit : z) {
    all.push_back({static_cast<int>(all.size()), std::exp(double{logit} - largest)});
    sum += all.back().probability;
  }
  if (!std::isfinite(sum)) throw std::runtime_error("the model's logits are NaN or infinite");

  std::stable_sort(all.begin(), all.end(),
                   [](const Guess& a, const Guess& b) { return a.probability > b.probability; });
  all.resize(std::min<int64_t>(count, all.size()));
  for (Guess& guess : all) guess.probability /= sum;
  return all;
}

}  // namespace pop
