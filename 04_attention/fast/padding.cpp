#include "04_attention/fast/padding.hpp"

#include "04_attention/fast/padding_head.hpp"
#include "04_attention/versions.hpp"
#include "common/flavour.hpp"

namespace pop {
namespace {

struct Alone {
  int rank = 0, size = 1;
  bool any(bool yes) const { return yes; }
};

template <class Head>
void mend_each(Head head) {
  for (; head.map < int64_t{head.n.batch} * head.n.heads; ++head.map) head.mend(Alone());
}

const auto outputs_on_gpu = IF_GPU(gpu::mend_outputs);
const auto gradients_on_gpu = IF_GPU(gpu::mend_gradients);

}  // namespace

void mend_outputs(Context& context, Tensor out, Tensor saved, const Qkv& qkv,
                  const AttentionOptions& options) {
  // The plain versions never read a hidden key, and none is hidden if all queries see the same.
  if (!context.tuned("attention") || !options.causal || out.size(1) == 1) return;
  const Span span(context, "mend_outputs");
  if (context.on_gpu()) return outputs_on_gpu(context, out, saved, qkv, options);
  mend_each(MendedOutputs<float>(out, qkv, options));
}

void mend_gradients(Context& context, const Qkv& d_qkv, Tensor d_out, Tensor out, Tensor saved,
                    const Qkv& qkv, const AttentionOptions& options) {
  const bool reference = !context.on_gpu() && !context.tuned("attention");  // which skips padding
  if (reference || qkv.q.count() == 0 || qkv.k.count() == 0) return;
  const Span span(context, "mend_gradients");
  if (context.on_gpu()) return gradients_on_gpu(context, d_qkv, d_out, out, saved, qkv, options);
  mend_each(MendedGradients<float>(d_qkv, d_out, out, saved, qkv, options));
}

}  // namespace pop
