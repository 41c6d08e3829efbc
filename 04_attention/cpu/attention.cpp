// The reference: one query of one head at a time.
#include "04_attention/attention.hpp"

#include <algorithm>
#include <cmath>

#include "common/buffer.hpp"

namespace pop::cpu {
namespace {

float dot(const float* a, const float* b, int count) {
  float sum = 0;
  for (int d = 0; d < count; ++d) sum += a[d] * b[d];
  return sum;
}

void add_scaled(float* to, float factor, const float* from, int count) {
  for (int d = 0; d < count; ++d) to[d] += factor * from[d];
}

// Subtracting the largest score changes no probability, and keeps exp() from overflowing.
void softmax(float* row, int count) {
  float largest = -INFINITY, sum = 0;
  for (int j = 0; j < count; ++j) largest = std::max(largest, row[j]);
  for (int j = 0; j < count; ++j) sum += row[j] = std::exp(row[j] - largest);
  for (int j = 0; j < count; ++j) row[j] /= sum;
}

bool all_zero(const float* x, int count) { return std::count(x, x + count, 0) == count; }

}  // namespace

void attention(Context& context, Tensor output, Tensor saved, const Qkv& qkv,
               const AttentionOptions& options) {
  const AttentionSizes n = sizes_of(qkv);
  const Heads<const float> q(qkv.q), k(qkv.k), v(qkv.v);
  const Heads<float> out(output);
  const Scratch unsaved(context, {n.keys});

  for (int b = 0; b < n.batch; ++b) {
    for (int h = 0; h < n.heads; ++h) {
      const int kv = h / n.group;  // the head of keys and values that it shares
      const DropoutMask mask = options.dropout.mask(b, h);
      // [region forward]
      for (int i = 0; i < n.queries; ++i) {
        const int visible = options.visible(i, n.keys);
        float* p = saved ? saved[b][h][i].floats() : unsaved.floats();
        for (int j = 0; j < visible; ++j) {
          p[j] = n.scale * dot(q.row(b, i, h), k.row(b, j, kv), n.head_size);
        }
        softmax(p, visible);
        std::fill(p + visible, p + n.keys, 0.0f);

        std::fill_n(out.row(b, i, h), n.head_size, 0.0f);
        for (int j = 0; j < visible; ++j) {
          const float weight = p[j] * mask.factor(dropout_element(i, j));
          add_scaled(out.row(b, i, h), weight, v.row(b, j, kv), n.head_size);
        }
      }
      // [endregion]
    }
  }
}

//   d_p[i][j]     = dropout[i][j] * (d_out[i] . v[j])
//   d_score[i][j] = p[i][j] * (d_p[i][j] - mean),  mean = sum over j of p[i][j] * d_p[i][j]
//   d_q[i] = scale * sum over j of d_score[i][j] * k[j]
//   d_k[j] = scale * sum over i of d_score[i][j] * q[i]
//   d_v[j] = sum over i of p[i][j] * dropout[i][j] * d_out[i]
void attention_backward(Context& context, const Qkv& d_qkv, Tensor d_output, Tensor /*out*/,
                        Tensor saved, const Qkv& qkv, const AttentionOptions& options) {
  const AttentionSizes n = sizes_of(qkv);
  const Heads<const float> q(qkv.q), k(qkv.k), v(qkv.v), d_out(d_output);
  const Heads<float> d_q(d_qkv.q), d_k(d_qkv.k), d_v(d_qkv.v);
  const Scratch row(context, {n.keys});
  float* d_p = row.floats();

  for (int b = 0; b < n.batch; ++b) {
    for (int h = 0; h < n.heads; ++h) {
      const int kv = h / n.group;  // the head of keys and values that it shares
      const DropoutMask mask = options.dropout.mask(b, h);
      for (int i = 0; i < n.queries; ++i) std::fill_n(d_q.row(b, i, h), n.head_size, 0.0f);
      for (int j = 0; j < n.keys; ++j) std::fill_n(d_k.row(b, j, h), n.head_size, 0.0f);
      for (int j = 0; j < n.keys; ++j) std::fill_n(d_v.row(b, j, h), n.head_size, 0.0f);

      // [region backward]
      for (int i = 0; i < n.queries; ++i) {
        if (all_zero(d_out.row(b, i, h), n.head_size)) continue;  // padding
        const int visible = options.visible(i, n.keys);
        const float* p = saved[b][h][i].floats();
        float mean = 0;
        for (int j = 0; j < visible; ++j) {
          const float kept = mask.factor(dropout_element(i, j));
          add_scaled(d_v.row(b, j, h), p[j] * kept, d_out.row(b, i, h), n.head_size);
          d_p[j] = kept * dot(d_out.row(b, i, h), v.row(b, j, kv), n.head_size);
          mean += p[j] * d_p[j];
        }
        for (int j = 0; j < visible; ++j) {
          const float d_score = p[j] * (d_p[j] - mean);
          add_scaled(d_q.row(b, i, h), n.scale * d_score, k.row(b, j, kv), n.head_size);
          add_scaled(d_k.row(b, j, h), n.scale * d_score, q.row(b, i, h), n.head_size);
        }
      }
      // [endregion]
    }
  }
}

}  // namespace pop::cpu
