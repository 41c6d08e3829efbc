// Rung 4: where only matmuls in fp8 read the result, the norm rounds it for them, in both layouts.
// That is as many bytes as bf16, and saves a pass before the matmul and another in backward.
#include "02_lstm_cell/fast/fp8/round_kernel.cuh"
#include "05_gpt_mini/fast/norm_four_rows.cuh"

namespace pop::fast {
namespace {

using namespace fp8;
using Eight = Vec<float, 8>;

// [region scale]
// A normalised row's squares add up to its width, so no element is beyond the root of that. The
// scale follows from the parameters alone: there is nothing to guess, and no second launch.
__device__ float largest_result(const NormForward<bf16>& n, Team& team) {
  const int column = threadIdx.x * 8;
  const float weight = largest_of(own_parameters<Eight>(n.weight, column, column < n.width));
  const float bias = largest_of(own_parameters<Eight>(n.bias, column, column < n.width));
  return team.largest(sqrtf(n.width) * weight + bias + 0x1p-100f);
}
// [endregion]

// A block takes as many rows as make a whole sector of each column, and its teams gather the
// columns in shared memory.
template <bool drops>
__global__ void __launch_bounds__(most_team_threads)
    norm_fp8_kernel(Copies to, float* scale, NormForward<bf16> n) {
  extern __shared__ uint4 gathered[];
  auto* words = reinterpret_cast<uint32_t*>(gathered);  // [rows / 4, width]: four rows in each
  const int top = n.rows - norm_fp8_rows * (blockIdx.x + 1), column = threadIdx.x * 8;
  const int thread = threadIdx.y * blockDim.x + threadIdx.x;
  Team team;
  const float own_scale = largest_result(n, team) / limit<Format::e4m3>, factor = 1 / own_scale;
  if (blockIdx.x == 0 && thread == 0) *scale = own_scale;

  for (int four = threadIdx.y; four < norm_fp8_rows / 4; four += blockDim.y) {
    Eight x[4];
    norm_four_rows<drops>(x, n, team, top + 4 * four);
    if (column >= n.width) continue;
    uint2 rounded[4];
#pragma unroll
    for (int r = 0; r < 4; ++r) {
      rounded[r] = round_eight<Format::e4m3>(x[r], factor);
      *to.rows.at<uint2>(top + 4 * four + r, column) = rounded[r];
    }
    Vec<uint32_t, 8> columns;
#pragma unroll
    for (int j = 0; j < 8; ++j) columns[j] = column_of(rounded, j);
    reinterpret_cast<Vec<uint32_t, 8>&>(words[four * n.width + column]) = columns;
  }
  __syncthreads();

  for (int i = thread; i < 2 * n.width; i += blockDim.x * blockDim.y) {  // half a sector each
    const uint32_t* from = &words[i % 2 * 4 * n.width + i / 2];
    *to.transposed.at<uint4>(i / 2, top + i % 2 * 16) = {from[0], from[n.width], from[2 * n.width],
                                                         from[3 * n.width]};
  }
}

}  // namespace

void norm_fp8(Context&, const Normed& out, Tensor stream, Tensor branch, const NormWeights& weights,
              const Dropout& dropout) {
  const NormForward<bf16> n(out, stream, branch, weights, dropout);
  const Rounded to = kept(out.normed.matrix());
  const auto kernel = dropout.active() ? norm_fp8_kernel<true> : norm_fp8_kernel<false>;
  const int bytes = norm_fp8_rows * n.width;
  allow_shared_bytes(kernel, bytes);
  kernel<<<n.rows / norm_fp8_rows, block_of_teams(branch, 192), bytes>>>(Copies(to), to.scale, n);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::fast
