// With --mine, this takes the place of 04_attention/gpu/stored.cpp. The learner's steps are given
// dense copies, with zeros after a short head and after the last token, which change no result.
// The runner defines YOUR_attention and YOUR_attention_backward as the namespaces of the steps that
// pass. The course's plain flash attention does the rest, and saves the same numbers.
#include <cstdio>
#include <utility>

#include "04_attention/gpu/flash.hpp"
#include "04_attention/versions.hpp"
#include "tools/course/projects/flash.hpp"
#include "tools/course/projects/padding.hpp"

namespace pop::gpu {
namespace {

using course::pad;
using course::unpad;

#ifdef YOUR_attention
const exercise::FlashStep<exercise::Attend> forward = exercise::YOUR_attention::step;
#else
const exercise::FlashStep<exercise::Attend> forward = {};
#endif

#ifdef YOUR_attention_backward
const exercise::FlashStep<exercise::AttendBackward> backward =
    exercise::YOUR_attention_backward::step;
#else
const exercise::FlashStep<exercise::AttendBackward> backward = {};
#endif

const char* beyond_the_project(const Qkv& qkv, const AttentionOptions& options) {
  const AttentionSizes n = sizes_of(qkv);
  if (options.dropout.active()) return "dropout (--dropout 0 turns it off)";
  if (n.head_size > exercise::flash_head_size) return "heads of more than 64 numbers";
  if (n.group > 1) return "shared keys and values";
  if (!options.causal) return "no mask";
  if (n.keys != n.queries || options.offset.fixed || options.offset.on_device) return "a KV cache";
  return nullptr;
}

bool is_yours(const Context& context, const Qkv& qkv, const AttentionOptions& options) {
  if (course::steps_aside(context, "attention")) return false;
  const char* obstacle = beyond_the_project(qkv, options);
  static bool told = false;
  if (obstacle && !std::exchange(told, true)) {
    std::fprintf(stderr, "The course's kernels, and not yours, do attention with %s.\n", obstacle);
  }
  return !obstacle;
}

// The model has room for the whole table, of which one number for each query is used.
Tensor log_sums_in(Tensor saved) {
  if (!saved) return {};
  const Shape shape = {saved.size(0), saved.size(1), saved.size(2)};
  return saved.flat().slice(0, 0, shape.count()).reshaped(shape);
}

// [batch, heads, length, 64], for one of the model's [batch, length, heads, head size].
class Rows : public Scratch {
 public:
  Rows(Context& context, Tensor like, int multiple, Type type = Type::f32)
      : Scratch(context,
                {like.size(0), like.size(2), course::round_up(like.size(1), multiple),
                 exercise::flash_head_size},
                type) {}

  Tensor heads() const { return reshaped({size(0) * size(1), size(2), size(3)}); }
  Tensor filled_from(Tensor model) const {
    pad(*this, model.transposed(1, 2));
    return heads();
  }
  void empty_into(Tensor model) const { unpad(model.transposed(1, 2), *this); }
};

}  // namespace

void attention(Context& context, Tensor out, Tensor saved, const Qkv& qkv,
               const AttentionOptions& options) {
  if (!forward.code || !is_yours(context, qkv, options)) {
    return flash_attention(context, out, log_sums_in(saved), qkv, options);
  }
  const auto rows = [&](Type type) { return Rows(context, out, forward.multiple, type); };
  const Rows q = rows(forward.type), k = rows(forward.type), v = rows(forward.type);
  const Rows mixed = rows(Type::f32);
  const Scratch log_sums(context, {q.size(0), q.size(1), q.size(2)});
  forward.code(context, mixed.heads(), log_sums.matrix(), q.filled_from(qkv.q),
               k.filled_from(qkv.k), v.filled_from(qkv.v), sizes_of(qkv).scale);
  mixed.empty_into(out);
  if (saved) unpad(log_sums_in(saved), log_sums);
}

void attention_backward(Context& context, const Qkv& d_qkv, Tensor d_out, Tensor out, Tensor saved,
                        const Qkv& qkv, const AttentionOptions& options) {
  if (!backward.code || !is_yours(context, qkv, options)) {
    return flash_attention_backward(context, d_qkv, d_out, out, log_sums_in(saved), qkv, options);
  }
  const auto rows = [&](Type type) { return Rows(context, out, backward.multiple, type); };
  const Rows q = rows(backward.type), k = rows(backward.type), v = rows(backward.type);
  const Rows d_mixed = rows(backward.type), mixed = rows(Type::f32);
  const Rows d_q = rows(Type::f32), d_k = rows(Type::f32), d_v = rows(Type::f32);
  const Scratch log_sums(context, {q.size(0), q.size(1), q.size(2)});
  pad(log_sums, log_sums_in(saved));
  backward.code(context, d_q.heads(), d_k.heads(), d_v.heads(), d_mixed.filled_from(d_out),
                mixed.filled_from(out), log_sums.matrix(), q.filled_from(qkv.q),
                k.filled_from(qkv.k), v.filled_from(qkv.v), sizes_of(qkv).scale);
  d_q.empty_into(d_qkv.q);
  d_k.empty_into(d_qkv.k);
  d_v.empty_into(d_qkv.v);
}

}  // namespace pop::gpu
