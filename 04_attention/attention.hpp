// Multi-head attention. For each sequence and head, with query i and the keys j that it may see:
//
//   score[i][j] = q[i] . k[j] / sqrt(head size)
//   p[i]        = softmax(score[i])
//   out[i]      = sum over j of p[i][j] * dropout[i][j] * v[j]
//
// Padding may hold anything, even NaN: no output depends on a key or value that its query does not
// see, and no gradient on a query whose d_out is zero, or on what only such queries see.
#pragma once

#include <cmath>

#include "04_attention/dropout.hpp"
#include "04_attention/positions.hpp"

namespace pop {

// Only the last dimension must be dense, so a slice of a larger tensor is used where it lies.
// In grouped-query attention, each group of heads / kv heads neighbouring heads shares one k and v.
struct Qkv {
  Tensor q;     // [batch, queries, heads, head size]: what each position looks for
  Tensor k, v;  // [batch, keys, kv heads, head size]: what each position offers, and gives
};
inline auto tensors_in(Qkv& x) { return std::array{&x.q, &x.k, &x.v}; }

Tensor split_heads(Tensor x, int heads);  // a view of [batch, length, width]
Qkv split_qkv(Tensor packed, int heads);  // views of [batch, length, 3 * width]

// [region options]
struct AttentionOptions {
  bool causal = true;    // hides later keys
  Offset offset = {};    // query i stands at position offset + i, and key j at position j
  Dropout dropout = {};  // on the probabilities

  // How many keys a query sees: always the first ones. A query that sees none gives zeros.
  HOST_DEVICE int visible(int query, int keys) const {
    if (!causal) return keys;
    const int up_to_itself = offset.get() + query + 1;
    return up_to_itself < 0 ? 0 : up_to_itself < keys ? up_to_itself : keys;
  }

  // The same mask from a key's side: this query sees it, and so do all later ones.
  HOST_DEVICE int first_to_see(int key) const {
    return causal && key > offset.get() ? key - offset.get() : 0;
  }
};
// [endregion]

using Attention = void(Context&, Tensor out, Tensor saved, const Qkv&, const AttentionOptions&);
using AttentionBackward = void(Context&, const Qkv& d_qkv, Tensor d_out, Tensor out, Tensor saved,
                               const Qkv&, const AttentionOptions&);
const Versions<Attention>& attention_versions();
const Versions<AttentionBackward>& attention_backward_versions();
AttentionBackward grouped_attention_backward;  // runs those, and sums d_k and d_v over each group

// Of what forward saves for backward: p, for a plain version. Leave it out if no backward follows.
Shape attention_saved_shape(const Context& context, int64_t batch, int64_t heads, int64_t queries,
                            int64_t keys);

inline void attention(Context& context, Tensor out, Tensor saved, const Qkv& qkv,
                      const AttentionOptions& options) {
  attention_versions().run(context, out, saved, qkv, options);
}

inline void attention_backward(Context& context, const Qkv& d_qkv, Tensor d_out, Tensor out,
                               Tensor saved, const Qkv& qkv, const AttentionOptions& options) {
  if (qkv.k.size(2) != qkv.q.size(2)) {
    return grouped_attention_backward(context, d_qkv, d_out, out, saved, qkv, options);
  }
  attention_backward_versions().run(context, d_qkv, d_out, out, saved, qkv, options);
}

// One of these tensors, and their sizes, as loops and kernels see them.
// [region heads]
template <class Element>
struct Heads {
  Element* data;
  int64_t sequence_stride, position_stride, head_stride;
  int group;  // how many query heads share each of these

  explicit Heads(const Tensor& x, int group = 1)
      : data(x.as<Element>()),
        sequence_stride(x.strides[0]),
        position_stride(x.strides[1]),
        head_stride(x.strides[2]),
        group(group) {}

  // The `head size` numbers that one query head uses at one position.
  HOST_DEVICE Element* row(int64_t sequence, int64_t position, int head) const {
    Element* const token = data + sequence * sequence_stride + position * position_stride;
    return token + head / group * head_stride;
  }
};
// [endregion]

struct AttentionSizes {
  int batch, queries, keys, heads, head_size;
  float scale = 0;  // 1 / sqrt(head size)
  int group = 1;    // heads / kv heads
};

inline AttentionSizes sizes_of(const Qkv& qkv) {
  const int batch = qkv.q.size(0), queries = qkv.q.size(1), keys = qkv.k.size(1);
  const int heads = qkv.q.size(2), head_size = qkv.q.size(3), group = heads / qkv.k.size(2);
  return {batch, queries, keys, heads, head_size, 1 / sqrtf(head_size), group};
}

}  // namespace pop
