// 05-stochastic-rounding: Round by the dice
//
// Round each float to one of the two bf16 numbers around it, in place: its low 16 bits become zero.
//
// Let `low` be those bits as a whole number. noise[i] is random, from 0 to 65,535. Round away from
// zero if low + noise[i] >= 65,536, and towards zero if not. Infinity stays, and a NaN stays a NaN.
//
// Read: docs/05_gpt_mini/rounding.md#stochastic-rounding
// Needs: sm_75, which the emulator imitates
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

__global__ void round_by_chance_kernel(float* x, const int* noise, int64_t n) {
  const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  // TODO: round x[i].
}

void round_by_chance(Context&, Tensor x, Tensor noise) {
  round_by_chance_kernel<<<blocks_for(x.count(), 256), 256>>>(x.floats(), noise.ints(), x.count());
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
