// The shapes and sizes of attention: its views, what it saves, and what it costs.
#include "04_attention/versions.hpp"

namespace pop {
namespace {

// `matmuls` counts the sums over a head that each visible (query, key) pair costs.
Work work(const Qkv& qkv, AttentionOptions options, int matmuls, int passes_over_memory) {
  const AttentionSizes n = sizes_of(qkv);
  options.offset.on_device = nullptr;
  double pairs = 0;
  for (int i = 0; i < n.queries; ++i) pairs += options.visible(i, n.keys);
  const double numbers = 1.0 * n.batch * n.heads * n.head_size;  // at one position
  const double rows = 2.0 * n.queries + 2.0 * options.visible(n.queries - 1, n.keys) / n.group;
  return {passes_over_memory * rows * numbers * size_of(qkv.q.type), 2 * matmuls * pairs * numbers};
}

}  // namespace

void expect_heads_divide(int64_t width, int heads) {
  if (heads < 1 || width % heads != 0) {
    throw InputError("a width of ", width, " cannot be split into ", heads,
                     " equal heads: choose a number of heads that divides the width");
  }
}

Tensor split_heads(Tensor x, int heads) {
  expect(x.rank() == 3 && x.stride(2) == 1, "expected [batch, length, width], got ", x.shape);
  expect_heads_divide(x.size(2), heads);
  const int64_t head_size = x.size(2) / heads;
  x.shape = {x.size(0), x.size(1), heads, head_size};
  x.strides[2] = head_size;
  x.strides[3] = 1;
  return x;
}

Qkv split_qkv(Tensor packed, int heads) {
  expect(packed.rank() == 3 && packed.size(2) % 3 == 0, "expected [batch, length, 3 * width], got ",
         packed.shape);
  const int64_t width = packed.size(2) / 3;
  const auto part = [&](int n) { return split_heads(packed.slice(2, n * width, width), heads); };
  return {part(0), part(1), part(2)};
}

Shape attention_saved_shape(const Context& context, int64_t batch, int64_t heads, int64_t queries,
                            int64_t keys) {
  if (context.tuned("attention")) return {batch, heads, queries};
  return {batch, heads, queries, keys};
}

Buffer attention_maps(const Qkv& qkv) {
  Context host;
  const AttentionSizes n = sizes_of(qkv);
  const Buffer q = upload(host, download(qkv.q), qkv.q.shape);
  const Buffer k = upload(host, download(qkv.k), qkv.k.shape);
  const Buffer out(host, "attention's output", q.shape);
  Buffer p(host, "attention maps", {n.batch, n.heads, n.queries, n.keys});
  attention(host, out, p, {q, k, k}, {});  // p does not depend on the values
  return p;
}

// Forward reads q, k and v, writes out, and has two matmuls: q.k and p.v. Backward moves each of
// the four and its gradient, and has five if it makes the scores again.
Work attention_work(const Qkv& qkv, const AttentionOptions& options) {
  return work(qkv, options, 2, 1);
}
Work attention_backward_work(const Qkv& qkv, const AttentionOptions& options) {
  return work(qkv, options, 5, 2);
}

}  // namespace pop
