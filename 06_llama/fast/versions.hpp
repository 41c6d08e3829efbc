// The operations of the fused Llama, and their versions. On the GPU they take f32, bf16 or f16.
#pragma once

#include "04_attention/attention.hpp"
#include "05_gpt_mini/fast/versions.hpp"

namespace pop {

// Between two branches stands what stage 05 fuses, with another norm and no biases:
//
//   sum = stream + dropout(branch)      normed = rms_norm(sum, weight)
//
// out.statistics is the norm's rrms: f32 [batch, length]. `stream` may be left out, and either
// term may be out.sum itself.
void add_rms_norm(Context& context, const Normed& out, Tensor stream, Tensor branch, Tensor weight,
                  float epsilon, const Dropout& dropout);

// It adds to d_stream, and overwrites d_branch. With no dropout the two may be the same tensor.
void add_rms_norm_backward(Context& context, Tensor d_stream, Tensor d_branch, Tensor d_weight,
                           Tensor d_normed, const Normed& saved, Tensor weight,
                           const Dropout& dropout);

struct HeadNorms {
  Tensor q, k;  // the weights, f32 [head size]; left out in a model that has no such norms
  float epsilon = 0;
};
inline auto tensors_in(HeadNorms& x) { return std::array{&x.q, &x.k}; }

// Between the first matmul and attention, for the queries and for the keys:
//
//   out = rope(rms_norm(in))      with the norm only if it has weights
//
// They are slices of wider tensors, and `out` may be `in`. The values play no part.
void norm_rope(Context& context, const Qkv& out, const Qkv& in, const HeadNorms& norms,
               Tensor angles);

// d_out is as attention's versions leave it. If it has a d_k and a d_v for each query head, this
// sums them over each group. A tensor of d_in may be that of d_out. Only the norms read `in`.
void norm_rope_backward(Context& context, const Qkv& d_in, const HeadNorms& d_norms,
                        const Qkv& d_out, const Qkv& in, const HeadNorms& norms, Tensor angles);

// The first half of the MLP. All tensors are dense matrices.
//
//   hidden = in · gate_upᵀ      [tokens, 2 * inner]: in each row the gates, and then the ups
//   gated  = swiglu(hidden)     [tokens, inner]
//
// If `in` is left out, `hidden` is taken as it is.
void linear_swiglu(Context& context, Tensor gated, Tensor hidden, Tensor in, Tensor gate_up);

// Backward, the matmul that comes before SwiGLU is the other one: d_gated = d_out · down.
void linear_swiglu_backward(Context& context, Tensor d_hidden, Tensor d_out, Tensor hidden,
                            Tensor down);

using AddRmsNorm = decltype(add_rms_norm);
using AddRmsNormBackward = decltype(add_rms_norm_backward);
using NormRope = decltype(norm_rope);
using NormRopeBackward = decltype(norm_rope_backward);
using LinearSwiglu = decltype(linear_swiglu);
using LinearSwigluBackward = decltype(linear_swiglu_backward);
const Versions<AddRmsNorm>& add_rms_norm_versions();
const Versions<AddRmsNormBackward>& add_rms_norm_backward_versions();
const Versions<NormRope>& norm_rope_versions();
const Versions<NormRopeBackward>& norm_rope_backward_versions();
const Versions<LinearSwiglu>& linear_swiglu_versions();
const Versions<LinearSwigluBackward>& linear_swiglu_backward_versions();

namespace composed {  // of simpler operations, on either device
AddRmsNorm add_rms_norm;
AddRmsNormBackward add_rms_norm_backward;
NormRope norm_rope;
NormRopeBackward norm_rope_backward;
LinearSwiglu linear_swiglu;
LinearSwigluBackward linear_swiglu_backward;
}  // namespace composed

namespace fast {
AddRmsNorm add_rms_norm_fours;
AddRmsNormBackward add_rms_norm_backward_wide;
NormRope norm_rope_one_pass;
NormRopeBackward norm_rope_backward_one_pass;
LinearSwiglu linear_swiglu_joined, linear_swiglu_hopper;
LinearSwigluBackward linear_swiglu_backward_joined, linear_swiglu_backward_hopper;
constexpr int narrow_width =
    128;  // has too little matmul for the last one to hide its loads behind
}  // namespace fast

// Views of [batch, length, (heads + 2 * kv_heads) * head size], as one matmul writes it.
Qkv split_grouped_qkv(Tensor packed, int64_t heads, int64_t kv_heads);

}  // namespace pop
