// Which problems each tuned version takes.
#pragma once

#include "02_lstm_cell/versions.hpp"
#include "03_training_loop/versions.hpp"

namespace pop::fast {

constexpr int64_t longest_short_row = 1024;

inline bool short_rows(const Context&, Tensor, Tensor logits, Tensor, int64_t, Tensor) {
  return logits.size(1) <= longest_short_row;
}

inline bool long_rows(const Context&, Tensor, Tensor logits, Tensor, int64_t, Tensor) {
  return logits.size(1) > longest_short_row;
}

// Sixteen bytes can be loaded at once only from a multiple of sixteen.
inline bool long_aligned_rows(const Context&, Tensor, Tensor logits, Tensor, int64_t, Tensor) {
  return logits.size(1) > longest_short_row && logits[0].bytes() % 16 == 0 &&
         reinterpret_cast<uintptr_t>(logits.data) % 16 == 0;
}

// With no gradient to write there is no second pass, and so no reason to keep the row.
inline bool rows_fit_on_chip(const Context& context, Tensor losses, Tensor logits, Tensor targets,
                             int64_t vocabulary, Tensor counted) {
  constexpr int64_t for_reductions = 512;
  return counted && long_aligned_rows(context, losses, logits, targets, vocabulary, counted) &&
         logits[0].bytes() + for_reductions <= context.properties().shared_bytes_per_block;
}

// It has a loss and a matmul of its own, and no version in fp32 to hold to the plain ones. With
// short rows or no gradient, there is little to save.
inline bool head_fits_hopper(const Context& context, Tensor, Tensor d_features, Tensor features,
                             const Head& head, Tensor, Tensor) {
  const int64_t columns = head.weight.size(0);
  return d_features && !head.bias && columns > longest_short_row && columns % 8 == 0 &&
         context.tuned("matmul") && context.tuned("cross_entropy") &&
         fits_hopper(context, d_features.matrix(), features, head.weight, {});
}

inline bool aligned(const Context&, Tensor, Tensor values, Terms) {
  return reinterpret_cast<uintptr_t>(values.data) % 16 == 0;
}

// A parameter table's buffers always are.
inline bool in_fours(const Context&, const Update& update) {
  for (const Tensor& tensor :
       {update.masters, update.gradients, update.values, update.means, update.squares}) {
    if (reinterpret_cast<uintptr_t>(tensor.data) % 16 != 0) return false;
  }
  return update.masters.count() % 4 == 0 && update.decaying % 4 == 0;
}

DrawToken draw_token_pruned;  // on the CPU: it takes every problem

inline bool one_long_reduction(const Context&, Tensor, Tensor logits, const Sampling& sampling,
                               Random) {
  return logits.count() > 2048 && admits_every_winner(sampling);
}

}  // namespace pop::fast
