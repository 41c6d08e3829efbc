// 00-halve: Four floats at a time
//
// Shrink a signal to half its length:  out[i] = (in[2i] + in[2i + 1]) / 2
//
// Use wide loads and stores. Both arrays start at a multiple of 16 bytes, but n is any number. The
// budget is two loads and one store for every four outputs, and a few single ones for the tail.
//
// Read: docs/00_popcorn/5-ladder.md#rung-2-wide-loads
// Needs: sm_75, which the emulator imitates
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

// One thread for every four outputs.
__global__ void halve_kernel(float* out,       // [n]
                             const float* in,  // [2n]
                             int64_t n) {
  // TODO: load two float4, and store one.
  // TODO: make the last outputs, if n is no multiple of four.
}

void halve(Context&, Tensor out, Tensor in) {
  const int64_t n = out.count();
  halve_kernel<<<blocks_for(n, 4 * 256), 256>>>(out.floats(), in.floats(), n);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
