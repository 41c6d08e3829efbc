#include "04_attention/gpu/stored.hpp"

#include <optional>

#include "common/buffer.hpp"

namespace pop::gpu {
namespace {

// Where a group of heads shares its keys and values, each head gets a copy. So the five kernels
// need know nothing of groups, whoever wrote them.
class Ungrouped {
 public:
  Ungrouped(Context& context, const Qkv& shared) : qkv(shared) {
    const int64_t group = sizes_of(shared).group;
    if (group == 1) return;
    const Tensor k = shared.k;
    copies_.emplace(context, Shape{2, k.size(0), k.size(1), k.size(2) * group, k.size(3)});
    qkv.k = repeated((*copies_)[0], shared.k, group);
    qkv.v = repeated((*copies_)[1], shared.v, group);
  }

  Qkv qkv;

 private:
  static Tensor repeated(Tensor to, Tensor from, int64_t group) {
    from.shape = {from.size(0), from.size(1), from.size(2), group, from.size(3)};
    from.strides[3] = 0;  // a step within a group stays on the same head
    from.strides[4] = 1;
    copy(to.reshaped(from.shape), from);
    return to;
  }

  std::optional<Scratch> copies_;
};

}  // namespace

void attention(Context& context, Tensor out, Tensor saved, const Qkv& given,
               const AttentionOptions& options) {
  const Ungrouped ungrouped(context, given);
  const Qkv& qkv = ungrouped.qkv;
  const AttentionSizes n = sizes_of(qkv);
  const Scratch unsaved(context, {saved ? 0 : n.batch, n.heads, n.queries, n.keys});
  const Tensor p = saved ? saved : Tensor(unsaved);
  // [region forward]
  pair_scores(p, qkv.q, qkv.k, n.scale, options);
  masked_softmax(p, options);
  mix_over_keys(out, p, qkv.v, 1, options);
  // [endregion]
}

void attention_backward(Context& context, const Qkv& d_qkv, Tensor d_out, Tensor /*out*/, Tensor p,
                        const Qkv& given, const AttentionOptions& options) {
  const Ungrouped ungrouped(context, given);
  const Qkv& qkv = ungrouped.qkv;
  const AttentionSizes n = sizes_of(qkv);
  const AttentionOptions no_dropout{options.causal, options.offset};
  // [region backward]
  const Scratch d_scores(context, p.shape);
  mix_over_queries(d_qkv.v, p, d_out, 1, options);
  pair_scores(d_scores, d_out, qkv.v, 1, options);
  masked_softmax_backward(d_scores, p, options);
  mix_over_keys(d_qkv.q, d_scores, qkv.k, n.scale, no_dropout);
  mix_over_queries(d_qkv.k, d_scores, qkv.q, n.scale, no_dropout);
  // [endregion]
}

}  // namespace pop::gpu
