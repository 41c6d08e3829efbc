// 06-shift-keys: Move the keys, and turn them back
//
// When the context is full, `chat` drops old turns and reads the rest anew. Some engines spare that
// wait, at a small loss: they keep the cached keys, and only move them. But each key went into the
// cache rotated for its position, and it must come out rotated for its new one.
//
// The first `kept` tokens, the system prompt, stay as they are. The next `dropped` are left out.
// All later ones move up to close the gap. The keys before rotation are gone, and you do not need
// them: rotating by one angle and then by another is rotating by their sum.
//
// Pairs and table are those of 06-rope. The launch has a thread for each pair of `moved`.
//
// Read: docs/06_llama/2-rope.md#one-pair
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

__global__ void shift_keys_kernel(float* moved,        // [tokens - dropped, heads, 2 * half]
                                  const float* keys,   // [tokens, heads, 2 * half]
                                  const float* table,  // [tokens, 2 * half]: cosines, then sines
                                  int64_t pairs, int heads, int half, int kept, int dropped) {
  // TODO: find this thread's pair of `moved`, and the pair of `keys` that it comes from.
  // TODO: write it, rotated by the difference.
}

void shift_keys(Context&, Tensor moved, Tensor keys, Tensor table, int kept) {
  const int64_t pairs = moved.count() / 2;
  const int dropped = keys.size(0) - moved.size(0);
  shift_keys_kernel<<<blocks_for(pairs, 128), 128>>>(moved.floats(), keys.floats(), table.floats(),
                                                     pairs, keys.size(1), keys.size(2) / 2, kept,
                                                     dropped);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
