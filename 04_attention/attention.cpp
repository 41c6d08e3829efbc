#include "04_attention/attention.hpp"

#include <algorithm>
#include <cstdlib>

#include "04_attention/padding.hpp"
#include "common/buffer.hpp"

namespace pop {
namespace {

void expect_heads(const char* name, const Tensor& x, const Shape& shape, Type type) {
  expect(x.shape == shape, name, " should have the shape ", shape, ", not ", x.shape);
  expect(x.stride(3) == 1, "the numbers within a head of ", name, " should lie side by side");
  expect(x.type == type, name, " should be ", type, " like q, not ", x.type);
}

void expect_problem(const Context& context, const Tensor& out, const Tensor& saved, const Qkv& qkv,
                    const AttentionOptions& options) {
  expect(qkv.q.rank() == 4 && qkv.k.rank() == 4 && qkv.q.size(3) > 0,
         "q and k should be [batch, length, heads, head size], not ", qkv.q.shape, " and ",
         qkv.k.shape);
  const Type type = qkv.q.type;
  expect(type == Type::f32 || (type == Type::bf16 && context.on_gpu() && context.fast()),
         "attention takes f32, or bf16 on the fast GPU path");
  const AttentionSizes n = sizes_of(qkv);
  expect_heads("q", qkv.q, qkv.q.shape, type);
  expect_heads("k", qkv.k, {n.batch, n.keys, n.heads, n.head_size}, type);
  expect_heads("v", qkv.v, qkv.k.shape, type);
  expect_heads("out", out, qkv.q.shape, type);
  if (saved) {
    const Kernels kernels = context.settings().kernels;
    expect_shape("saved", saved,
                 attention_saved_shape(kernels, n.batch, n.heads, n.queries, n.keys));
    expect(saved.type == Type::f32, "saved should be f32");
  }
  // Kernels add positions to the offset in 32 bits.
  expect(std::abs(int64_t{options.offset.fixed}) + n.queries + n.keys < INT32_MAX - 1024,
         "attention cannot take an offset of ", options.offset.fixed);
  if (!(options.dropout.rate >= 0 && options.dropout.rate < 1)) {
    throw InputError("the dropout rate is ", options.dropout.rate,
                     ", but must be at least 0 and below 1");
  }
  if (options.dropout.active() && std::max(n.queries, n.keys) > longest_with_dropout) {
    throw InputError("dropout in attention takes up to ", with_commas(longest_with_dropout),
                     " tokens, not ", with_commas(std::max(n.queries, n.keys)),
                     ": use a shorter context, or no dropout");
  }
}

// `products` counts the sums over a head that each visible (query, key) pair costs.
Work work(const Qkv& qkv, AttentionOptions options, int products, int passes_over_memory) {
  const AttentionSizes n = sizes_of(qkv);
  options.offset.on_device = nullptr;
  double pairs = 0;
  for (int i = 0; i < n.queries; ++i) pairs += options.visible(i, n.keys);
  const double numbers = 1.0 * n.batch * n.heads * n.head_size;  // at one position
  const double rows = 2.0 * n.queries + 2.0 * options.visible(n.queries - 1, n.keys);
  return {passes_over_memory * rows * numbers * size_of(qkv.q.type),
          2 * products * pairs * numbers};
}

}  // namespace

Shape attention_saved_shape(Kernels kernels, int64_t batch, int64_t heads, int64_t queries,
                            int64_t keys) {
  if (kernels == Kernels::fast) return {batch, heads, queries};
  return {batch, heads, queries, keys};
}

void attention(Context& context, Tensor out, Tensor saved, const Qkv& qkv,
               const AttentionOptions& options) {
  expect_problem(context, out, saved, qkv, options);
  if (out.count() == 0) return;
  attention_versions().run(context, out, saved, qkv, options);
  mend_outputs(context, out, qkv, options);
}

void attention_backward(Context& context, const Qkv& d_qkv, Tensor d_out, Tensor out, Tensor saved,
                        const Qkv& qkv, const AttentionOptions& options) {
  expect(bool{saved}, "attention's backward pass needs what its forward pass saved");
  expect_problem(context, out, saved, qkv, options);
  expect_heads("d_out", d_out, out.shape, out.type);
  expect_heads("d_q", d_qkv.q, qkv.q.shape, out.type);
  expect_heads("d_k", d_qkv.k, qkv.k.shape, out.type);
  expect_heads("d_v", d_qkv.v, qkv.v.shape, out.type);
  if (qkv.q.count() + qkv.k.count() == 0) return;
  attention_backward_versions().run(context, d_qkv, d_out, out, saved, qkv, options);
  mend_gradients(context, d_qkv, d_out, out, saved, qkv, options);
}

std::vector<float> attention_maps(const Qkv& qkv, const AttentionOptions& options) {
  AttentionOptions on_host{options.causal, {options.offset.fixed}};
  if (options.offset.on_device) {
    const Tensor offset(const_cast<int*>(options.offset.on_device), {1}, Type::i32, qkv.q.device);
    on_host.offset.fixed += download_ints(offset)[0];
  }
  Context host;
  const AttentionSizes n = sizes_of(qkv);
  const Buffer q = upload(host, download(qkv.q), qkv.q.shape);
  const Buffer k = upload(host, download(qkv.k), qkv.k.shape);
  const Buffer out(host, "attention's output", q.shape);
  const Buffer p(host, "attention maps", {n.batch, n.heads, n.queries, n.keys});
  attention(host, out, p, {q, k, k}, on_host);  // p does not depend on the values
  return download(p);
}

// Forward reads q, k and v, writes out, and has two products: q.k and p.v. Backward moves each of
// the four and its gradient, and has five if it makes the scores again.
Work attention_work(const Qkv& qkv, const AttentionOptions& options) {
  return work(qkv, options, 2, 1);
}
Work attention_backward_work(const Qkv& qkv, const AttentionOptions& options) {
  return work(qkv, options, 5, 2);
}

}  // namespace pop
