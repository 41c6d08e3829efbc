#include "04_attention/versions.hpp"

#include <algorithm>

namespace pop::fast {
namespace {

// All these kernels move 16 bytes at a time, so every row must start at a multiple of 16.
bool wide_rows(std::initializer_list<Tensor> tensors) {
  return std::all_of(tensors.begin(), tensors.end(), [](const Tensor& x) {
    const auto fits = [&](int64_t stride) {
      return stride > 0 && stride * size_of(x.type) % 16 == 0;
    };
    return x.count() > 0 && reinterpret_cast<uintptr_t>(x.data) % 16 == 0 && x.size(3) % 8 == 0 &&
           std::all_of(x.strides, x.strides + 3, fits);
  });
}

// The copy engine is told on the host where the keys end, and needs at least one.
bool suits_hopper(const Context& context, const Qkv& qkv, const AttentionOptions& options) {
  const AttentionSizes n = sizes_of(qkv);
  return context.hopper() && qkv.q.type == Type::bf16 && n.head_size <= 64 &&
         !options.offset.on_device && options.visible(n.queries - 1, n.keys) > 0;
}

}  // namespace

bool mma_accepts(const Context& context, Tensor out, Tensor, const Qkv& qkv,
                 const AttentionOptions&) {
  const bool has_type =
      out.type == Type::f16 || (out.type == Type::bf16 && context.architecture() >= 80);
  return has_type && out.size(3) <= 128 && wide_rows({out, qkv.q, qkv.k, qkv.v});
}

bool mma_accepts_backward(const Context& context, const Qkv& d_qkv, Tensor d_out, Tensor out,
                          Tensor saved, const Qkv& qkv, const AttentionOptions& options) {
  return mma_accepts(context, out, saved, qkv, options) &&
         wide_rows({d_out, d_qkv.q, d_qkv.k, d_qkv.v});
}

bool hopper_accepts(const Context& context, Tensor out, Tensor saved, const Qkv& qkv,
                    const AttentionOptions& options) {
  return mma_accepts(context, out, saved, qkv, options) && suits_hopper(context, qkv, options);
}

bool hopper_accepts_backward(const Context& context, const Qkv& d_qkv, Tensor d_out, Tensor out,
                             Tensor saved, const Qkv& qkv, const AttentionOptions& options) {
  return mma_accepts_backward(context, d_qkv, d_out, out, saved, qkv, options) &&
         suits_hopper(context, qkv, options);
}

}  // namespace pop::fast
