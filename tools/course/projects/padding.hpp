// Between a model's tensors and the dense, padded ones that the projects' steps take.
#pragma once

#include <algorithm>

#include "common/buffer.hpp"

namespace pop::course {

inline int64_t round_up(int64_t size, int64_t multiple) {
  return (size + multiple - 1) / multiple * multiple;
}

inline Tensor corner_of(Tensor padded, const Shape& shape) {
  for (int d = 0; d < shape.rank; ++d) padded = padded.slice(d, 0, shape.sizes[d]);
  return padded;
}

inline void pad(Tensor to, Tensor from) {
  if (to.shape != from.shape) zero(to);
  copy(corner_of(to, from.shape), from);
}

inline void unpad(Tensor to, Tensor from) { copy(to, corner_of(from, to.shape)); }

// As when a checkpoint's probe asks whether the model was edited: rounding to bf16 is no edit.
inline bool steps_aside(const Context& context, const char* operation) {
  return std::count(context.stepped_aside.begin(), context.stepped_aside.end(), operation) > 0;
}

}  // namespace pop::course
