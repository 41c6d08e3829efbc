// The operations of the fused GPT, and this stage's tuned versions. Each ladder's rungs are
// numbered files. On the GPU they take f32, bf16 or f16.
#pragma once

#include "02_lstm_cell/fast/fp8/rounded.hpp"
#include "05_gpt_mini/gpt.hpp"
#include "05_gpt_mini/layer_norm.hpp"
#include "05_gpt_mini/residual.hpp"

namespace pop {

// No size may be larger. They are far beyond GPT-3's, and keep every count of elements in 64 bits.
constexpr GptConfig largest_gpt{1 << 20, 1 << 16, 1 << 10, 1 << 10, 1 << 15, 1 << 17};

void check_config(const GptConfig& config);  // throws InputError
Prepare<DropoutAdd> check_dropout_add;

// Between two branches stands:
//
//   sum    = stream + dropout(branch + branch_bias)
//   normed = layer_norm(sum, weight, bias)
//
// These steps do almost no arithmetic, so their cost is the bytes that they move. That is why they
// are one operation: a fused version reads and writes each tensor once. The branch's last bias is
// added here because its gradient is a sum over numbers that backward holds in registers anyway.
// [region norm]
struct Normed {
  Tensor sum, normed;  // [batch, length, width], of the type context.type()
  Tensor statistics;   // f32 [batch, length, 2]
};

struct NormWeights {
  Tensor branch_bias, weight, bias;  // f32 [width]; the first may be left out
};

// Leave `stream` out where it begins, with the embeddings as the branch. It may be out.sum itself.
// If keeps_normed_in_fp8() says so, out.normed may come from fp8::allocate_kept().
void dropout_add_layer_norm(Context& context, const Normed& out, Tensor stream, Tensor branch,
                            const NormWeights& weights, const Dropout& dropout);

// d_stream comes in as the gradient that later layers gave to `sum`, and the norm's share is added
// to it. d_branch is overwritten. With no dropout the two are equal, and may be the same tensor.
void dropout_add_layer_norm_backward(Context& context, Tensor d_stream, Tensor d_branch,
                                     const NormWeights& d_weights, Tensor d_normed,
                                     const Normed& saved, const NormWeights& weights,
                                     const Dropout& dropout);
// [endregion]

// The MLP, but for its last bias, which the operation above adds:
//
//   hidden = in · up + up_bias      activated = gelu(hidden)      out = activated · down
// [region mlp]
struct MlpWeights {  // of the type context.type(); their gradients are f32
  Tensor up;         // [width, inner]
  Tensor up_bias;    // [inner]
  Tensor down;       // [inner, width]
};

struct MlpSaved {            // for backward
  Tensor hidden, activated;  // [..., inner]
};

// `in` and `out` are dense [..., width].
void mlp(Context& context, Tensor out, const MlpSaved& saved, Tensor in, const MlpWeights& weights);

void mlp_backward(Context& context, Tensor d_in, const MlpWeights& d_weights, Tensor d_out,
                  const MlpSaved& saved, Tensor in, const MlpWeights& weights);
// [endregion]

inline auto tensors_in(MlpWeights& x) { return std::array{&x.up, &x.up_bias, &x.down}; }
inline auto tensors_in(MlpSaved& x) { return std::array{&x.hidden, &x.activated}; }

inline auto tensors_in(Normed& x) { return std::array{&x.sum, &x.normed, &x.statistics}; }
inline auto tensors_in(NormWeights& x) { return std::array{&x.branch_bias, &x.weight, &x.bias}; }

using DropoutAddLayerNorm = decltype(dropout_add_layer_norm);
using DropoutAddLayerNormBackward = decltype(dropout_add_layer_norm_backward);
using Mlp = decltype(mlp);  // its versions take matrices
using MlpBackward = decltype(mlp_backward);
const Versions<DropoutAddLayerNorm>& dropout_add_layer_norm_versions();
const Versions<DropoutAddLayerNormBackward>& dropout_add_layer_norm_backward_versions();
const Versions<Mlp>& mlp_versions();
const Versions<MlpBackward>& mlp_backward_versions();

namespace composed {  // of simpler operations, on either device
DropoutAddLayerNorm dropout_add_layer_norm;
DropoutAddLayerNormBackward dropout_add_layer_norm_backward;
Mlp mlp;
MlpBackward mlp_backward;
}  // namespace composed

}  // namespace pop

namespace pop::fast {

// On the CPU: threads and vector instructions.
void gelu_vectors(Context&, Tensor out, Tensor in);
void gelu_backward_vectors(Context&, Tensor d_in, Tensor d_out, Tensor in);
DropoutAdd dropout_add_vectors;
DropoutAddLayerNorm norm_vectors;
DropoutAddLayerNormBackward norm_backward_vectors;

constexpr int64_t elements_worth_threads = 16384;  // below this, threads cost more

// On the GPU.
decltype(gelu_vectors) gelu_wide;
decltype(gelu_backward_vectors) gelu_backward_wide;
DropoutAddLayerNorm norm_fused, norm_wide, norm_fours, norm_fp8;
DropoutAdd dropout_add_wide;
DropoutAddLayerNormBackward norm_backward_fused, norm_backward_wide;
Mlp mlp_hopper, mlp_hopper_fp8;
MlpBackward mlp_backward_bias, mlp_backward_hopper, mlp_backward_hopper_fp8;

constexpr int most_team_threads = 768;  // each takes 16 bytes of a row in the wide norm kernels
constexpr int norm_fp8_rows = 32;       // of one block

// Whether a block's norms can write `normed` in fp8, and all that reads it takes it so.
bool keeps_normed_in_fp8(const Context& context, const GptConfig& config, int64_t batch,
                         int64_t length);

inline bool whole_packs(int64_t elements, Type type) { return elements * size_of(type) % 16 == 0; }

inline bool fits_a_team(Tensor sum) {
  return whole_packs(sum.size(2), sum.type) &&
         sum.size(2) * size_of(sum.type) <= 16 * most_team_threads;
}

// A load of 16 bytes must start at a multiple of 16.
template <class... Tensors>
bool start_on_packs(const Tensors&... tensors) {
  return ((reinterpret_cast<uintptr_t>(tensors.data) % 16 == 0) && ...);
}

}  // namespace pop::fast
