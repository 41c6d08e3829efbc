// The course's first operation: corn[i] *= factor.
#pragma once

#include "common/versions.hpp"

namespace pop {

// [region contract]
// `corn` is a dense vector of floats on the context's device. The block size matters only to the
// plain kernel, and never changes the result.
using Scale = void(Context&, Tensor corn, float factor, int block_size);
const Versions<Scale>& scale_versions();

inline void scale(Context& context, Tensor corn, float factor, int block_size = 256) {
  scale_versions().run(context, corn, factor, block_size);
}
// [endregion]

}  // namespace pop
