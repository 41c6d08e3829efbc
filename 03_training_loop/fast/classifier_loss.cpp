// The logits are by far the largest tensor of a training step, and nothing else needs them. So the
// tuned head goes forward and backward over some rows at a time, and never holds them all.
#include <algorithm>

#include "02_lstm_cell/fast/linear.hpp"
#include "02_lstm_cell/versions.hpp"
#include "03_training_loop/versions.hpp"
#include "common/flavour.hpp"

namespace pop::fast {
namespace {

bool has_tuned_kernels(const Context& context) {
  return POP_BUILT_CUDA && context.on_gpu() && context.fast();
}

// Only a GPU's matmuls gain from the padding.
int64_t logit_columns(const Context& context, const Head& head) {
  return has_tuned_kernels(context) ? head.weight.size(0) : head.vocabulary;
}

// In fp8 the logits are kept, and their gradient needs room of its own, in two layouts.
int64_t bytes_per_logit(const Context& context) {
  return size_of(context.type()) + (context.settings().precision == Precision::fp8 ? 2 : 0);
}

// Equal parts, each as large as a small share of memory allows: large matmuls are quicker.
int64_t default_rows(const Context& context, int64_t tokens, int64_t columns) {
  const int64_t budget =
      context.on_gpu() ? context.properties().memory_bytes / 40 : int64_t{64} << 20;
  const int64_t most = std::max<int64_t>(budget / (columns * bytes_per_logit(context)), 1);
  const int64_t parts = std::max<int64_t>((tokens + most - 1) / most, 1);
  const int64_t rows = (tokens + parts - 1) / parts;
  return std::min(tokens, (rows + 127) / 128 * 128);
}

const auto backward_in_fp8 = IF_CUDA(head_backward_fp8);

Tensor rows_of(Tensor tensor, int64_t first, int64_t count) {
  return tensor ? tensor.slice(0, first, count) : Tensor();
}

// Where only answers count, most targets are masked. On the CPU the host can see which, and a large
// head is worth gathering the other rows for. A GPU's step has the same shapes every time.
bool gains_from_gathering(const Context& context, const Head& head, Tensor targets) {
  if (context.on_gpu() || head.vocabulary < 8192) return false;
  const int64_t tokens = targets.count();
  return 4 * std::count(targets.ints(), targets.ints() + tokens, masked) >= tokens;
}

void loss_of_counted_rows(int64_t rows_at_once, Context& context, Tensor losses, Tensor d_features,
                          Tensor features, const Head& head, Tensor targets, Tensor counted) {
  const Scratch own_features(context, features.shape), own_d_features(context, features.shape);
  const Scratch own_targets(context, targets.shape, Type::i32), own_losses(context, losses.shape);
  const auto each_counted = [&](const auto& visit) {  // returns how many there are
    int64_t row = 0;
    for (int64_t t = 0; t < targets.count(); ++t) {
      if (targets.ints()[t] != masked) visit(row++, t);
    }
    return row;
  };

  const int64_t rows = each_counted([&](int64_t row, int64_t t) {
    copy(own_features[row], features[t]);
    own_targets.ints()[row] = targets.ints()[t];
  });
  const auto used = [&](Tensor tensor) { return tensor.slice(0, 0, rows); };
  classifier_loss_by(rows_at_once, context, used(own_losses),
                     d_features ? used(own_d_features) : Tensor(), used(own_features), head,
                     used(own_targets), counted);

  zero(losses);
  if (d_features) zero(d_features);
  each_counted([&](int64_t row, int64_t t) {
    losses.floats()[t] = own_losses.floats()[row];
    if (d_features) copy(d_features.matrix()[t], own_d_features[row]);
  });
}

}  // namespace

int64_t rows_of_a_part(const Context& context, int64_t tokens, const Head& head) {
  return default_rows(context, tokens, logit_columns(context, head));
}

int64_t logits_bytes(const Context& context, int64_t tokens, const Head& head) {
  if (!context.tuned("classifier_loss")) return tokens * head.vocabulary * size_of(context.type());
  const int64_t columns = logit_columns(context, head);
  return default_rows(context, tokens, columns) * columns * bytes_per_logit(context);
}

int64_t workspace_bytes(const Context& context) {
  return has_tuned_kernels(context) ? cublaslt_workspace_bytes : 0;
}

void classifier_loss_in_parts(Context& context, Tensor losses, Tensor d_features, Tensor features,
                              const Head& head, Tensor targets, Tensor counted) {
  const int64_t rows = rows_of_a_part(context, targets.count(), head);
  const auto loss =
      gains_from_gathering(context, head, targets) ? loss_of_counted_rows : classifier_loss_by;
  loss(rows, context, losses, d_features, features, head, targets, counted);
}

void classifier_loss_by(int64_t rows_at_once, Context& context, Tensor losses, Tensor d_features,
                        Tensor features, const Head& head, Tensor targets, Tensor counted) {
  const int64_t tokens = targets.count(), columns = logit_columns(context, head);
  if (d_features) d_features = d_features.matrix();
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

    tuned_linear(context, logits, part(features), weight, bias);
    const bool in_fp8 = d_features && context.tuned("cross_entropy") &&
                        gains_from_fp8(context, part(features), weight);
    cross_entropy(context, part(losses), logits, part(targets), head.vocabulary,
                  d_features && !in_fp8 ? counted : Tensor());
    if (in_fp8) {
      backward_in_fp8(context, part(d_features), part(features), head, logits, part(losses),
                      part(targets), counted);
    }
    if (!d_features || in_fp8) continue;

    const Tensor d_logits = logits;  // written in their place
    tuned_linear_backward(context, part(d_features),
                          rows_of(head.d_weight, 0, columns).transposed(),
                          rows_of(head.d_bias, 0, columns), d_logits, part(features), weight);
  }
  // [endregion]
}

}  // namespace pop::fast
