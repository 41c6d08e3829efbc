// Rung 4: tensor cores. The factors are bf16, and a warp multiplies small matrices with a single
// instruction. The plan is still that of rung 3, with warps in the place of threads.
#include "02_lstm_cell/fast/matmul_fragments.cuh"
#include "02_lstm_cell/matmul.hpp"
#include "02_lstm_cell/versions.hpp"

namespace pop::fast {
namespace {

constexpr int tile = 128, depth = 64;
constexpr int warp_tile = 64, threads = 4 * 32;  // the four warps each make a quarter of the tile
constexpr int padding = 8;  // so that the eight rows of a small matrix lie in different banks

struct alignas(16) Stage {
  bf16 a[tile][depth + padding];
  bf16 b[depth][tile + padding];
};

template <int rows, int padded>
__device__ void start_copy(bf16 (&to)[rows][padded], MatrixOf<bf16> from, int top, int left) {
  constexpr int across = (padded - padding) / 8, down = threads / across;
  const int i = threadIdx.x / across, j = threadIdx.x % across * 8;
  const int rows_left = left + j < from.columns ? from.rows - top - i : 0;
  const bf16* source = from.at<bf16>(top + i, left + j);
#pragma unroll
  for (int done = 0; done < rows; done += down, source += down * from.row_stride) {
    copy_async(&to[done + i][j], source, done < rows_left);
  }
}

// [region multiply]
using Sums = float[warp_tile / 16][warp_tile / 8][4];

// A square of 16 × 16 is four small matrices. Lanes 0 to 15 point at its rows' left halves, and
// lanes 16 to 31 at the right halves.
__device__ void add_matmul(Sums& sums, const Stage& stage, int top, int left) {
  const int row = threadIdx.x % 16, column = threadIdx.x % 32 / 16 * 8;
#pragma unroll
  for (int k = 0; k < depth; k += 16) {
    uint32_t from_a[warp_tile / 16][4], from_b[warp_tile / 16][4];
#pragma unroll
    for (int i = 0; i < warp_tile / 16; ++i) {
      load_matrices(from_a[i], &stage.a[top + 16 * i + row][k + column]);
      load_matrices_transposed(from_b[i], &stage.b[k + row][left + 16 * i + column]);
    }
#pragma unroll
    for (int i = 0; i < warp_tile / 16; ++i) {
#pragma unroll
      for (int j = 0; j < warp_tile / 16; ++j) {
        mma_16x8x16(sums[i][2 * j], from_a[i], from_b[j][0], from_b[j][1]);
        mma_16x8x16(sums[i][2 * j + 1], from_a[i], from_b[j][2], from_b[j][3]);
      }
    }
  }
}
// [endregion]

__global__ void __launch_bounds__(threads, 2)
    matmul_tensor_cores_kernel(MatrixOf<bf16> out, MatrixOf<bf16> a, MatrixOf<bf16> b,
                               MatrixOf<bf16> plus) {
  extern __shared__ Stage stages[];  // two
  const int top = blockIdx.y * tile, left = blockIdx.x * tile;
  const int warp = threadIdx.x / 32, warp_top = warp / 2 * warp_tile,
            warp_left = warp % 2 * warp_tile;
  const int steps = (a.columns + depth - 1) / depth;
  const auto start_copies = [&](int step) {
    start_copy(stages[step % 2].a, a, top, step * depth);
    start_copy(stages[step % 2].b, b, step * depth, left);
    commit_copies();
  };

  Sums sums = {};
  start_copies(0);
  for (int step = 0; step < steps; ++step) {
    wait_for_copies<0>();
    __syncthreads();
    if (step + 1 < steps) start_copies(step + 1);
    add_matmul(sums, stages[step % 2], warp_top, warp_left);
  }

#pragma unroll
  for (int i = 0; i < warp_tile / 16; ++i) {
#pragma unroll
    for (int j = 0; j < warp_tile / 8; ++j) {
      store_fragment(out, plus, sums[i][j], top + warp_top + 16 * i, left + warp_left + 8 * j);
    }
  }
}

}  // namespace

void matmul_tensor_cores(Context&, Tensor out, Tensor a, Tensor b, Tensor plus) {
  constexpr int shared_bytes = 2 * sizeof(Stage);
  const dim3 grid(blocks_for(out.size(1), tile), blocks_for(out.size(0), tile));
  allow_shared_bytes(matmul_tensor_cores_kernel, shared_bytes);
  matmul_tensor_cores_kernel<<<grid, threads, shared_bytes>>>(
      as_matrix<bf16>(out), as_matrix<bf16>(a), as_matrix<bf16>(b), as_matrix<bf16>(plus));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::fast
