// The host's side of the kernels for one token, whatever the model.
#pragma once

#include <utility>

#include "05_gpt_mini/fast/decode/arguments.cuh"
#include "05_gpt_mini/kv_cache.hpp"

namespace pop::fast {

// A model's own decoder fills in decode_ with its sizes and weights, and then makes the mail.
template <class Element, class Arguments = Decode<Element>>
class TokenDecoder : public CachedDecoder, public ReadsAhead {
 public:
  bool read_ahead(Tensor token) override {
    if (cache_.rows.size(1) > 1 || cache_.start == cache_.rows.size(2)) return false;
    decode_.drawn = token.ints();
    launch_at(cache_.start, logits_ahead_[turn_]);
    return true;
  }

  Tensor keep_ahead() override {
    ++cache_.start;
    return logits_ahead_[std::exchange(turn_, 1 - turn_)].slice(0, 0, decode_.head.outputs);
  }

 protected:
  using Launch = void(const Context& context, const Arguments& decode);

  TokenDecoder(Context& context, std::unique_ptr<Transformer> model, const Parameters& parameters,
               int heads, int group, Launch* launch)
      : CachedDecoder(context, std::move(model), parameters), arena_(context), launch_(launch) {
    decode_.layers = model_->layers();
    decode_.width = model_->width();
    decode_.heads = heads;
    decode_.group = group;
    decode_.kv_width = model_->kv_width();
    decode_.head_size = decode_.kv_width * group / heads;
    decode_.most_prefetched = context.properties().l2_bytes / 4;
    logits_ahead_ = arena_.allocate("the next token's logits", {2, logits_.size(1)});
  }

  void make_mail() {
    decode_.per_layer =
        2 * decode_.width + decode_.qkv.outputs + decode_.projection.inputs + decode_.down.inputs;
    const Tensor mail = arena_.allocate("a token's vectors", {2, decode_.mail_count()});
    poison(mail);
    decode_.mail = mail[0].floats();
    decode_.next_mail = mail[1].floats();
  }

  // A copy of these f32 vectors, one after the other. Null if they are left out.
  const float* end_to_end(const std::vector<Tensor>& vectors) {
    if (!vectors[0]) return nullptr;
    int64_t count = 0;
    for (const Tensor& vector : vectors) count += vector.count();
    const Tensor all = arena_.allocate("a decoder's biases and norms", {count});
    count = 0;
    for (const Tensor& vector : vectors) {
      copy(all.slice(0, count, vector.count()), vector);
      count += vector.count();
    }
    return all.floats();
  }

  // A long prompt is quicker in one forward pass, which fills the same cache. So is a batch.
  void read(Tensor ids) override {
    if (ids.count() > 8 || ids.size(0) > 1) return CachedDecoder::read(ids);
    decode_.drawn = nullptr;
    for (int i = 0; i < ids.count(); ++i) {
      decode_.id = ids.ints()[i];
      launch_at(cache_.start + i, logits_);
    }
  }

  virtual void launch_at(int position, Tensor logits) {
    const Span span(context_, "decode");
    decode_.cache = cache_.rows.as<Element>();
    decode_.room = cache_.rows.size(2);
    decode_.logits = logits.floats();
    decode_.position = position;
    launch_(context_, decode_);
    std::swap(decode_.mail, decode_.next_mail);
  }

  Arena arena_;
  Arguments decode_{};

 private:
  Launch* launch_;
  Tensor logits_ahead_;  // two rows, which take turns
  int turn_ = 0;
};

}  // namespace pop::fast
