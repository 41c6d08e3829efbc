// 06-many-adapters: One model, and an adapter for each text
//
// `chat` merges its one adapter into the weights. A server cannot, if the texts of a batch belong
// to people with different adapters. It multiplies the whole batch by the frozen W, which is in
// `out` already. Then each text adds the update of its own adapter:
//
//   out[text] += B (A in[text])     with the A and the B of adapter number chosen[text]
//
// A text whose number is -1 has no adapter. The rank is at most 32, and the launch gives each text
// a block of 8 warps. Mind the brackets: the check allows for one pass through A and one through B.
//
// Read: docs/06_llama/8-tuning.md#lora
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"
#include "common/gpu/warp.cuh"

namespace pop::exercise {

__global__ void adapters_kernel(float* out,         // [texts, outputs]
                                const float* in,    // [texts, inputs]
                                const float* a,     // [adapters, rank, inputs]
                                const float* b,     // [adapters, outputs, rank]
                                const int* chosen,  // [texts]
                                int inputs, int outputs, int rank) {
  const int64_t text = blockIdx.x;
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32, warps = blockDim.x / 32;

  // TODO: work out the `rank` numbers of A in[text], where the whole block can read them.
  // TODO: multiply them by B, and add that to this text's row of `out`.
}

void add_adapters(Context&, Tensor out, Tensor in, Tensor a, Tensor b, Tensor chosen) {
  adapters_kernel<<<out.size(0), 256>>>(out.floats(), in.floats(), a.floats(), b.floats(),
                                        chosen.ints(), in.size(1), out.size(1), a.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
