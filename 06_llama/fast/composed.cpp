// The fused Llama's operations, made of the textbook's. These are what the tuned versions are held
// to. The textbook's operations take dense tensors, so slices are copied in and out.
#include "02_lstm_cell/linear.hpp"
#include "04_attention/versions.hpp"
#include "06_llama/fast/versions.hpp"
#include "06_llama/versions.hpp"

namespace pop::composed {
namespace {

struct DenseCopy : Scratch {
  DenseCopy(Context& context, Tensor of) : Scratch(context, of.shape, of.type) { copy(*this, of); }
};

Tensor half_of(Tensor hidden, int which) {
  return hidden.slice(1, which * hidden.size(1) / 2, hidden.size(1) / 2);
}

void rotate(Context& context, Tensor out, Tensor in, Tensor weight, float epsilon, Tensor angles) {
  const DenseCopy x(context, in);
  const Scratch normed(context, in.shape, in.type), rrms(context, {x.matrix().size(0)});
  if (weight) rms_norm(context, normed.matrix(), rrms, x.matrix(), weight, epsilon);
  const Tensor rotated = weight ? Tensor(normed) : Tensor(x);
  rope(context, rotated, angles);
  copy(out, rotated);
}

void rotate_back(Context& context, Tensor d_in, Tensor d_weight, Tensor d_out, Tensor in,
                 Tensor weight, float epsilon, Tensor angles) {
  const Scratch d_normed(context, d_in.shape, d_in.type);
  sum_groups_versions().run(context, Tensor(d_normed), d_out);
  rope_backward(context, d_normed, angles);
  if (!weight) return copy(d_in, d_normed);

  const DenseCopy x(context, in);
  const Scratch d_x(context, in.shape, in.type), rrms(context, {x.matrix().size(0)});
  rms_norm(context, d_x.matrix(), rrms, x.matrix(), weight, epsilon);  // for rrms alone
  zero(d_x);
  rms_norm_backward(context, d_x.matrix(), d_weight, d_normed.matrix(), rrms, x.matrix(), weight);
  copy(d_in, d_x);
}

}  // namespace

void add_rms_norm(Context& context, const Normed& out, Tensor stream, Tensor branch, Tensor weight,
                  float epsilon, const Dropout& dropout) {
  dropout_add(context, out.sum, stream, branch, {}, dropout);
  rms_norm(context, out.normed.matrix(), out.statistics.flat(), out.sum.matrix(), weight, epsilon);
}

void add_rms_norm_backward(Context& context, Tensor d_stream, Tensor d_branch, Tensor d_weight,
                           Tensor d_normed, const Normed& saved, Tensor weight,
                           const Dropout& dropout) {
  rms_norm_backward(context, d_stream.matrix(), d_weight, d_normed.matrix(),
                    saved.statistics.flat(), saved.sum.matrix(), weight);
  if (d_branch.data != d_stream.data) dropout_add(context, d_branch, {}, d_stream, {}, dropout);
}

void norm_rope(Context& context, const Qkv& out, const Qkv& in, const HeadNorms& norms,
               Tensor angles) {
  rotate(context, out.q, in.q, norms.q, norms.epsilon, angles);
  rotate(context, out.k, in.k, norms.k, norms.epsilon, angles);
}

void norm_rope_backward(Context& context, const Qkv& d_in, const HeadNorms& d_norms,
                        const Qkv& d_out, const Qkv& in, const HeadNorms& norms, Tensor angles) {
  rotate_back(context, d_in.q, d_norms.q, d_out.q, in.q, norms.q, norms.epsilon, angles);
  rotate_back(context, d_in.k, d_norms.k, d_out.k, in.k, norms.k, norms.epsilon, angles);
  if (d_in.v.data != d_out.v.data) sum_groups_versions().run(context, d_in.v, d_out.v);
}

void linear_swiglu(Context& context, Tensor gated, Tensor hidden, Tensor in, Tensor gate_up) {
  if (in) linear(context, hidden, in, gate_up.transposed());
  const DenseCopy gate(context, half_of(hidden, 0)), up(context, half_of(hidden, 1));
  swiglu(context, gated, gate, up);
}

void linear_swiglu_backward(Context& context, Tensor d_hidden, Tensor d_out, Tensor hidden,
                            Tensor down) {
  const DenseCopy gate(context, half_of(hidden, 0)), up(context, half_of(hidden, 1));
  const Scratch d_gate(context, up.shape, up.type), d_up(context, up.shape, up.type);
  matmul(context, d_up, d_out, down);
  swiglu_backward(context, d_gate, d_up, d_up, gate, up);
  copy(half_of(d_hidden, 0), d_gate);
  copy(half_of(d_hidden, 1), d_up);
}

}  // namespace pop::composed
