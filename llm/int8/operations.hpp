// The operations on a matrix in 8 bits, whose layout is in format.hpp.
#pragma once

#include "common/buffer.hpp"
#include "common/versions.hpp"
#include "llm/int8/format.hpp"

namespace pop {

using Quantize = void(Context&, Tensor tiles, Tensor matrix);
using Int8Linear = void(Context&, Tensor out, Tensor in, Tensor weight, Tensor bias);
using Int8Lookup = void(Context&, Tensor out, Tensor table, Tensor ids);
const Versions<Quantize>& quantize_versions();
const Versions<Int8Linear>& int8_linear_versions();
const Versions<Int8Lookup>& int8_lookup_versions();

// Rounds a dense f32 matrix to 8 bits, on the CPU.
inline void quantize(Context& context, Tensor tiles, Tensor matrix) {
  quantize_versions().run(context, tiles, matrix);
}

// out = in · weightᵀ + bias. It rounds `in` to 8 bits too, so that within a group all is integers:
//
//   out[t][o] = bias[o] + the sum over the groups of
//               weight's scale * in's scale * (weight's integers · in's integers)
//
//   in   [..., inputs]      weight  [outputs, inputs], in 8 bits
//   out  [..., outputs]     bias    f32 [outputs], or left out
inline void int8_linear(Context& context, Tensor out, Tensor in, Tensor weight, Tensor bias = {}) {
  int8_linear_versions().run(context, out.matrix(), in.matrix(), weight, bias);
}

// out[t] = table[ids[t]], as floats again.
inline void int8_lookup(Context& context, Tensor out, Tensor table, Tensor ids) {
  int8_lookup_versions().run(context, out.matrix(), table, ids.flat());
}

namespace cpu {
Int8Group round_group(const float* row, int64_t columns, int64_t group);
Quantize quantize;
Int8Linear int8_linear;
Int8Lookup int8_lookup;
}  // namespace cpu

namespace gpu {  // in f32, bf16 or f16
Int8Linear int8_linear;
Int8Lookup int8_lookup;
}  // namespace gpu

namespace fast {  // on the CPU
Quantize quantize_vectors;
Int8Linear int8_linear_vectors, int8_linear_register_tiles, int8_linear_streams;
Accepts<Int8Linear> has_one_token;
}  // namespace fast

}  // namespace pop
