// Attention's tensors have the shape [batch, length, heads, head size]. Only the last dimension
// must be dense, so a slice of a packed projection or of a KV cache is used where it lies.
#pragma once

#include <array>
#include <cmath>

#include "common/host_device.hpp"
#include "common/tensor.hpp"

namespace pop {

struct Qkv {
  Tensor q;     // [batch, queries, heads, head size]: what each position looks for
  Tensor k, v;  // [batch, keys, heads, head size]: what each position offers, and what it gives
};

inline auto tensors_in(const Qkv& x) { return std::array{x.q, x.k, x.v}; }

void expect_heads_divide(int64_t width, int heads);  // or throws an InputError

// Views of the same memory. Both also take a slice of a larger tensor.
Tensor split_heads(Tensor x, int heads);  // of [batch, length, width]
Qkv split_qkv(Tensor packed, int heads);  // of [batch, length, 3 * width], in the order q, k, v

// Such a tensor as a kernel takes it.
// [region heads]
template <class Element>
struct Heads {
  Element* data;
  int64_t sequence_stride, position_stride, head_stride;

  explicit Heads(const Tensor& x)
      : data(x.as<Element>()),
        sequence_stride(x.strides[0]),
        position_stride(x.strides[1]),
        head_stride(x.strides[2]) {}

  // The `head size` numbers of one head at one position.
  HOST_DEVICE Element* row(int64_t sequence, int64_t position, int64_t head) const {
    return data + sequence * sequence_stride + position * position_stride + head * head_stride;
  }
};
// [endregion]

struct AttentionSizes {
  int batch, queries, keys, heads, head_size;
  float scale = 0;  // 1 / sqrt(head size)
};

inline AttentionSizes sizes_of(const Qkv& qkv) {
  const auto size = [](const Tensor& x, int dimension) {
    expect(x.size(dimension) <= 1 << 30, "attention cannot take the shape ", x.shape);
    return static_cast<int>(x.size(dimension));
  };
  const int head_size = size(qkv.q, 3);
  const float scale = 1 / std::sqrt(static_cast<float>(head_size));
  return {size(qkv.q, 0), size(qkv.q, 1), size(qkv.k, 1), size(qkv.q, 2), head_size, scale};
}

}  // namespace pop
