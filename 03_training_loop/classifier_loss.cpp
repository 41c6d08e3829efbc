#include "03_training_loop/classifier_loss.hpp"

#include <algorithm>

#include "02_lstm_cell/linear.hpp"
#include "03_training_loop/operations/clear_padding.hpp"
#include "03_training_loop/operations/targets.hpp"
#include "common/buffer.hpp"
#include "common/flavour.hpp"

namespace pop {
namespace {

// Only the fast GPU products gain from the padding. The others leave it out.
int64_t logit_columns(const Context& context, const Head& head) {
  const bool padded = context.on_gpu() && context.fast() && !context.emulated();
  return padded ? head.weight.size(0) : head.vocabulary;
}

// In fp8 the gradient of a logit does not take its place, but lies beside it, twice.
int64_t bytes_per_logit(const Context& context) {
  return size_of(context.type()) + (context.settings().precision == Precision::fp8 ? 2 : 0);
}

// Equal parts, each as large as a small share of memory allows: large products are quicker.
int64_t default_rows(const Context& context, int64_t tokens, int64_t columns) {
  const int64_t budget = context.on_gpu() ? context.card().memory_bytes / 40 : int64_t{64} << 20;
  const int64_t most = std::max<int64_t>(budget / (columns * bytes_per_logit(context)), 1);
  const int64_t parts = std::max<int64_t>((tokens + most - 1) / most, 1);
  const int64_t rows = (tokens + parts - 1) / parts;
  return std::min(tokens, (rows + 127) / 128 * 128);
}

const auto backward_in_fp8 = IF_CUDA(fast::head_backward_fp8);

Tensor rows_of(Tensor tensor, int64_t first, int64_t count) {
  return tensor ? tensor.slice(0, first, count) : Tensor();
}

}  // namespace

int64_t classifier_loss_scratch_bytes(const Context& context, int64_t tokens, const Head& head) {
  const int64_t columns = logit_columns(context, head);
  return default_rows(context, tokens, columns) * columns * bytes_per_logit(context);
}

void classifier_loss(Context& context, Tensor losses, Tensor d_features, Tensor features,
                     const Head& head, Tensor targets, Tensor counted, int64_t rows_at_once) {
  expect_on_device(context, "classifier_loss", losses, d_features, features, head, targets,
                   counted);
  const Span span(context, "classifier_loss");
  const int64_t tokens = targets.count(), columns = logit_columns(context, head);
  features = features.matrix();
  expect_shape("features", features, {tokens, head.weight.size(1)});
  expect(losses.count() == tokens, "there should be one loss for each target");
  check_targets_on_cpu(targets, head.vocabulary);  // before any part has added to the gradients
  if (d_features) {
    d_features = d_features.matrix();
    expect_shape("d_features", d_features, features.shape);
    expect(counted && head.d_weight, "going backward needs the count and the head's gradients");
  }
  if (rows_at_once == 0) rows_at_once = default_rows(context, tokens, columns);

  clear_padding(context, features, targets.flat());
  const int64_t extra_rows = columns - head.vocabulary;
  if (extra_rows > 0) clear_padding(context, head.weight.slice(0, head.vocabulary, extra_rows), {});

  const Tensor weight = head.weight.slice(0, 0, columns).transposed();
  const Tensor bias = rows_of(head.bias, 0, columns);
  const Scratch room(context, {rows_at_once, columns}, features.type);

  // [region parts]
  for (int64_t first = 0; first < tokens; first += rows_at_once) {
    const int64_t rows = std::min(rows_at_once, tokens - first);
    const auto part = [&](Tensor tensor) { return tensor.slice(0, first, rows); };
    const Tensor logits = room.slice(0, 0, rows);

    linear(context, logits, part(features), weight, bias);
    const bool in_fp8 = d_features && fast::gains_from_fp8(context, part(features), weight);
    cross_entropy(context, part(losses.flat()), logits, part(targets.flat()), head.vocabulary,
                  d_features && !in_fp8 ? counted : Tensor());
    if (in_fp8) {
      backward_in_fp8(context, part(d_features), part(features), head, logits, part(losses.flat()),
                      part(targets.flat()), counted);
    }
    if (!d_features || in_fp8) continue;

    const Tensor d_logits = logits;  // written in their place
    linear_backward(context, part(d_features), head.d_weight.slice(0, 0, columns).transposed(),
                    rows_of(head.d_bias, 0, columns), d_logits, part(features), weight);
  }
  // [endregion]
}

}  // namespace pop
