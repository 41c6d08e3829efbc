// 05-task-head: Teach GPT-2 to sort texts
//
// To fine-tune a GPT as a classifier, put a small new head on the one token that has seen the whole
// text: the last. Texts differ in length and are padded at the end, so that is another position in
// each sequence.
//
//   logits[sequence, c] = hidden[sequence, its last real token] . weights[c] + bias[c]
//
// Every length is at least 1.
//
// Read: docs/05_gpt_mini/5-real-gpt2.md#fine-tuning
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"
#include "common/gpu/warp.cuh"

namespace pop::exercise {

// TODO: write the kernel.

void classify(Context&,
              Tensor logits,   // [batch, classes]
              Tensor hidden,   // [batch, context, width]
              Tensor lengths,  // [batch], lengths.ints()
              Tensor weights,  // [classes, width]
              Tensor bias) {   // [classes]
  // TODO: launch it.
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
