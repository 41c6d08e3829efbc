// How the simpler tensor-core rungs write their results: straight from the registers.
#pragma once

#include "02_lstm_cell/matmul.hpp"
#include "common/gpu/ptx.cuh"

namespace pop::fast {

// A warp stores the 16 × 8 result of an mma whose corner is (row, column).
__device__ inline void store_fragment(MatrixOf<bf16> out, MatrixOf<bf16> plus, const float* sums,
                                      int64_t row, int64_t column) {
  const int lane = threadIdx.x % 32;
  column += lane % 4 * 2;
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    const int64_t own_row = row + 8 * half + lane / 4;
    if (!out.has(own_row, column)) continue;
    const float2 added = unpack_bf16(plus.data ? *plus.at<uint32_t>(own_row, column) : 0);
    *out.at<uint32_t>(own_row, column) =
        pack_bf16(sums[2 * half] + added.x, sums[2 * half + 1] + added.y);
  }
}

}  // namespace pop::fast
