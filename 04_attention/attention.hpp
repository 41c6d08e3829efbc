// Multi-head attention. For each sequence and head, with query i and the keys j that it may see:
//
//   score[i][j] = q[i] . k[j] / sqrt(head size)
//   p[i]        = softmax(score[i])
//   out[i]      = sum over j of p[i][j] * dropout[i][j] * v[j]
//
// Causal attention hides later keys, and full attention hides none. Cross attention is full
// attention whose keys and values come from another sequence, of any length.
//
// Padding may hold anything, even NaN: no output depends on a key or value that its query does not
// see, and no gradient on a query whose d_out is zero, or on what only such queries see.
#pragma once

#include <vector>

#include "04_attention/dropout.hpp"
#include "04_attention/heads.hpp"
#include "04_attention/offset.hpp"
#include "common/timing.hpp"
#include "common/versions.hpp"

namespace pop {

// Passed to a kernel by value.
// [region options]
struct AttentionOptions {
  bool causal = true;
  Offset offset = {};    // query i stands at position offset + i, and key j at position j
  Dropout dropout = {};  // on the probabilities

  // How many keys a query sees: always the first ones. A query that sees none gives zeros. Keys
  // that no query sees, such as the unfilled end of a cache, may hold anything, even NaN.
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

// The number of p[query][key] within dropout.mask(sequence, head). Keys 2n and 2n + 1 are a pair.
// Each of the two has 16 bits, so attention refuses dropout on a longer sequence.
constexpr int longest_with_dropout = 1 << 16;
HOST_DEVICE inline uint32_t dropout_element(uint32_t query, uint32_t key) {
  return (query << 16) + key;
}

// What forward saves for backward, in f32. A model allocates it and need not look inside.
//   plain kernels: p, as [batch, heads, queries, keys]
//   fast kernels:  log(sum over j of exp(score[i][j])), as [batch, heads, queries]; 0 for a query
//                  that sees no key. Every fast backward can follow every fast forward.
Shape attention_saved_shape(Kernels kernels, int64_t batch, int64_t heads, int64_t queries,
                            int64_t keys);

// `out` has the shape of q. It and qkv are all f32, or on the fast GPU path all bf16. Leave
// `saved` out if no backward follows.
void attention(Context& context, Tensor out, Tensor saved, const Qkv& qkv,
               const AttentionOptions& options);

// Overwrites all of d_qkv, which has the shapes and the type of qkv. The rest is as forward left
// it.
void attention_backward(Context& context, const Qkv& d_qkv, Tensor d_out, Tensor out, Tensor saved,
                        const Qkv& qkv, const AttentionOptions& options);

// For pictures: p as [batch, heads, queries, keys], worked out on the CPU from any device's qkv.
std::vector<float> attention_maps(const Qkv& qkv, const AttentionOptions& options);

// The least that each pass must do. Hidden keys do not count; an offset on the device counts as 0.
Work attention_work(const Qkv& qkv, const AttentionOptions& options);
Work attention_backward_work(const Qkv& qkv, const AttentionOptions& options);

using Attention = decltype(attention);
using AttentionBackward = decltype(attention_backward);

namespace cpu {
Attention attention;
AttentionBackward attention_backward;
}  // namespace cpu

namespace gpu {  // stores the scores
Attention attention;
AttentionBackward attention_backward;
}  // namespace gpu

// Flash attention is declared in gpu/flash.hpp, and the tuned versions in fast/.
const Versions<Attention>& attention_versions();
const Versions<AttentionBackward>& attention_backward_versions();

}  // namespace pop
