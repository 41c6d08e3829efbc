// What the tuned cross-entropy kernels share.
#pragma once

#include "03_training_loop/loss.hpp"
#include "common/gpu/ptx.cuh"
#include "common/gpu/warp.cuh"

namespace pop::fast {

template <class Element>
struct SoftmaxRows {
  float* losses;       // [rows]
  Element* logits;     // [rows, columns]
  const int* targets;  // [rows]
  int64_t rows;
  int vocabulary, columns;
  const float* counted;  // null if no gradient is wanted
};

// Calls launch(SoftmaxRows<Element>) with the element type of the logits.
template <class Launch>
void launch_on_rows(Tensor losses, Tensor logits, Tensor targets, int64_t vocabulary,
                    Tensor counted, Launch launch) {
  const auto rows_of = [&](auto* elements) {
    return SoftmaxRows<std::remove_pointer_t<decltype(elements)>>{losses.floats(),
                                                                  elements,
                                                                  targets.ints(),
                                                                  logits.size(0),
                                                                  static_cast<int>(vocabulary),
                                                                  static_cast<int>(logits.size(1)),
                                                                  counted.floats()};
  };
  if (logits.type == Type::bf16) return launch(rows_of(logits.as<bf16>()));
  if (logits.type == Type::f16) return launch(rows_of(logits.as<f16>()));
  launch(rows_of(logits.floats()));
}

// Two instructions: the hardware has a unit for powers of two. Results below 1e-38 become 0.
__device__ inline float quick_exp(float x) { return fast_exp2(x * log2_e); }

// [region online]
// The largest of some logits, and the sum of exp(logit - largest), gathered in a single pass.
struct OnlineSoftmax {
  float largest = -FLT_MAX, sum = 0;

  // The sum so far was taken against the old largest logit. One factor corrects all its terms.
  __device__ void raise_to(float logit) {
    const float raised = fmaxf(largest, logit);
    sum *= quick_exp(largest - raised);
    largest = raised;
  }

  __device__ void add(float logit) { sum += quick_exp(logit - largest); }

  __device__ void merge_block() {
    raise_to(block_max(largest));
    sum = block_sum(sum);
  }

  __device__ float loss(float target_logit) const { return logf(sum) - (target_logit - largest); }
};
// [endregion]

// Threads `first`, `first + stride`, ... deal with a masked row between them.
template <class Element>
__device__ void clear_row(const SoftmaxRows<Element>& p, int64_t row, int first, int stride) {
  if (first == 0) p.losses[row] = 0;
  if (!p.counted) return;
  for (int j = first; j < p.columns; j += stride) p.logits[row * p.columns + j] = Element(0.0f);
}

}  // namespace pop::fast
