// Inference with a KV cache. No token's keys and values depend on later tokens, so once computed
// they stay right, and each new token costs one token's work instead of the whole text's.
#pragma once

#include <algorithm>

#include "01_embedding/embedding.hpp"
#include "03_training_loop/sampler/decoder.hpp"
#include "04_attention/attention.hpp"
#include "05_gpt_mini/gpt.hpp"

namespace pop {

// [region cache]
class KvCache {
 public:
  KvCache(const Context& context, int64_t layers, int64_t room, int64_t width, int64_t texts = 1)
      : rows(context, "the KV cache", {layers, texts, room, 2 * width}, context.type()) {}

  // Each attention layer calls this in turn. It keeps the new tokens' keys and values, and returns
  // their queries with the keys and values of all tokens so far.
  Qkv extend(const Qkv& fresh) {
    const int64_t count = fresh.k.size(1), heads = fresh.k.size(2), width = rows.size(3) / 2;
    const Tensor own = rows[layer++].slice(1, 0, start + count);
    const Qkv all{fresh.q, split_heads(own.slice(2, 0, width), heads),
                  split_heads(own.slice(2, width, width), heads)};
    copy(all.k.slice(1, start, count), fresh.k);
    copy(all.v.slice(1, start, count), fresh.v);
    return all;
  }

  Buffer rows;    // for each layer, text and token: its keys, and then its values
  int start = 0;  // of the tokens that are being read
  int layer = 0;  // whose turn it is
};
// [endregion]

inline Offset start_of(const Transformer& model) { return {model.cache ? model.cache->start : 0}; }

// It runs a second copy of the model, which has the same parameters and activations of its own.
class CachedDecoder : public Decoder {
 public:
  CachedDecoder(Context& context, std::unique_ptr<Transformer> model, const Parameters& parameters)
      : context_(context),
        model_(std::move(model)),
        cache_(context, model_->layers(), std::min<int64_t>(model_->window(), 1024),
               model_->kv_width()),
        logits_(context, "the next token's logits",
                {1, padded_vocabulary(model_->head().vocabulary)}) {
    model_->parameters.share(parameters);
    model_->cache = &cache_;
  }

  void reset() override { cache_.start = 0; }

  int64_t rewind(int64_t length) override {
    return cache_.start = std::min<int64_t>(cache_.start, length);
  }

  int64_t branch(int64_t texts, int64_t length) override {
    const int64_t room = std::max<int64_t>({length, cache_.start, 1});
    const int64_t each = model_->layers() * room * cache_.rows[0][0][0].bytes();
    move_cache(std::clamp<int64_t>(context_.free_bytes() / 2 / each, 1, texts), room);
    return cache_.rows.size(1);
  }

  // [region feed]
  Tensor feed(const std::vector<int>& ids) override {
    const int64_t texts = cache_.rows.size(1), count = ids.size() / texts;
    const int64_t longest_pass = (256 + texts - 1) / texts, vocabulary = model_->head().vocabulary;
    expect(count > 0 && cache_.start + count <= model_->window(), "cannot read ", count,
           " tokens after ", cache_.start, " with a window of ", model_->window());
    check_ids(view(ids), vocabulary);
    reserve(cache_.start + count);
    for (int64_t done = 0; done < count; done += longest_pass) {
      const int64_t length = std::min(longest_pass, count - done);
      read(view(ids).reshaped({texts, count}).slice(1, done, length));
      cache_.start += length;
    }
    const Tensor logits = logits_.slice(1, 0, vocabulary);
    return texts == 1 ? logits[0] : logits;
  }

 protected:
  // Reads each text's next tokens, and leaves its last one's logits in logits_.
  virtual void read(Tensor ids) {
    if (ids.shape != ids_.shape) make_room(ids.size(0), ids.size(1));
    copy(ids_, view(download_ints(ids)));  // which closes the gaps between the texts
    cache_.layer = 0;
    const Tensor last = model_->forward({context_, ids_}).transposed(0, 1)[ids.size(1) - 1];
    const Head head = model_->head();
    linear(context_, logits_.slice(1, 0, head.weight.size(0)), last, head.weight.transposed(),
           head.bias);
  }
  // [endregion]

  // A window may be far longer than any text that comes, so the cache grows with the text.
  void reserve(int64_t tokens) {
    const int64_t room = cache_.rows.size(2), larger = std::max(tokens, 2 * room);
    if (tokens > room) move_cache(cache_.rows.size(1), std::min(larger, model_->window()));
  }

  Context& context_;
  const std::unique_ptr<Transformer> model_;
  KvCache cache_;
  Buffer logits_;

 private:
  // With another number of texts, each is a copy of the first.
  void move_cache(int64_t texts, int64_t room) {
    KvCache next(context_, model_->layers(), room, model_->kv_width(), texts);
    const Tensor to = next.rows.slice(2, 0, cache_.start),
                 from = cache_.rows.slice(2, 0, cache_.start);
    for (int64_t i = 0; i < texts; ++i) {
      copy(to.slice(1, i, 1), from.slice(1, texts == from.size(1) ? i : 0, 1));
    }
    cache_.rows = std::move(next.rows);
  }

  void make_room(int64_t texts, int64_t length) {
    if (texts != logits_.size(0)) logits_ = Buffer(context_, "logits", {texts, logits_.size(1)});
    arena_ = Arena(context_);
    ids_ = arena_.allocate("a prompt's ids", {texts, length}, Type::i32);
    model_->allocate(context_, arena_, {texts, length, false});
  }

  Arena arena_;
  Tensor ids_;
};

}  // namespace pop
