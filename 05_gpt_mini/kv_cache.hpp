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
  KvCache(const Context& context, int64_t layers, int64_t room, int64_t width)
      : rows(context, "the KV cache", {layers, room, 2 * width}, context.type()) {}

  // Each attention layer calls this in turn. It keeps the new tokens' keys and values, and returns
  // their queries with the keys and values of all tokens so far.
  Qkv extend(const Qkv& fresh) {
    const int64_t count = fresh.k.size(1), heads = fresh.k.size(2), width = rows.size(2) / 2;
    const Tensor own = rows.slice(0, layer++, 1).slice(1, 0, start + count);
    const Qkv all{fresh.q, split_heads(own.slice(2, 0, width), heads),
                  split_heads(own.slice(2, width, width), heads)};
    copy(all.k.slice(1, start, count), fresh.k);
    copy(all.v.slice(1, start, count), fresh.v);
    return all;
  }

  Buffer rows;    // for each layer and token: its keys, and then its values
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

  // [region feed]
  Tensor feed(const std::vector<int>& ids) override {
    constexpr int64_t longest_pass = 256;
    const int64_t count = ids.size(), vocabulary = model_->head().vocabulary;
    expect(count > 0 && cache_.start + count <= model_->window(), "cannot read ", count,
           " tokens after ", cache_.start, " with a window of ", model_->window());
    check_ids(view(ids), vocabulary);
    reserve(cache_.start + count);
    for (int64_t done = 0; done < count; done += longest_pass) {
      const Tensor some = view(ids).slice(0, done, std::min(longest_pass, count - done));
      read(some);
      cache_.start += some.count();
    }
    return logits_[0].slice(0, 0, vocabulary);
  }

 protected:
  // Reads the next tokens, and leaves the last one's logits in logits_.
  virtual void read(Tensor ids) {
    if (ids.count() != ids_.count()) make_room(ids.count());
    copy(ids_, ids);
    cache_.layer = 0;
    const Tensor last = model_->forward({context_, ids_})[0].slice(0, ids.count() - 1, 1);
    const Head head = model_->head();
    linear(context_, logits_.slice(1, 0, head.weight.size(0)), last, head.weight.transposed(),
           head.bias);
  }
  // [endregion]

  // A window may be far longer than any text that comes, so the cache grows with the text.
  void reserve(int64_t tokens) {
    const int64_t room = cache_.rows.size(1), kept = cache_.start;
    if (tokens <= room) return;
    const int64_t larger = std::min(std::max(tokens, 2 * room), model_->window());
    KvCache next(context_, model_->layers(), larger, model_->kv_width());
    if (kept > 0) copy(next.rows.slice(1, 0, kept), cache_.rows.slice(1, 0, kept));
    cache_.rows = std::move(next.rows);
  }

  Context& context_;
  const std::unique_ptr<Transformer> model_;
  KvCache cache_;
  const Buffer logits_;

 private:
  void make_room(int64_t length) {
    arena_ = Arena(context_);
    ids_ = arena_.allocate("a prompt's ids", {1, length}, Type::i32);
    model_->allocate(context_, arena_, {1, length, false});
  }

  Arena arena_;
  Tensor ids_;
};

}  // namespace pop
