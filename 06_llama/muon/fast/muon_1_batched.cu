// Rung 1: batches. The plain version launches 25 small kernels for each matrix, and most
// SMs idle through all of them. Here a launch works on up to 40 matrices at once.
#include "06_llama/muon/fast/batched.cuh"

namespace pop::fast {

using namespace muon_batch;

namespace {

constexpr int depth = 16, side = 16, each = tile / side;

// A block of 16 × 16 threads makes a tile, and each thread 4 × 4 elements of it, 16 apart.
template <bool transposed>
__global__ void __launch_bounds__(side* side) matmul_kernel(BatchedMatmul<float> batch) {
  __shared__ float a_tile[tile][depth + 1], b_tile[depth][tile + 1];
  const BatchedMatmul<float> m = batch.of_matrix(blockIdx.z);
  const int x = threadIdx.x % side, y = threadIdx.x / side;
  const int64_t top = blockIdx.y * int64_t{tile}, left = blockIdx.x * int64_t{tile};

  float sums[each][each] = {};
  for (int64_t first = 0; first < m.depth; first += depth) {
#pragma unroll
    for (int i = 0; i < tile; i += side) {
      a_tile[i + y][x] = m.a[(top + i + y) * m.depth + first + x];
      if (transposed) {
        b_tile[x][i + y] = m.b[(left + i + y) * m.depth + first + x];
      } else {
        b_tile[y][i + x] = m.b[(first + y) * m.columns + left + i + x];
      }
    }
    __syncthreads();

#pragma unroll
    for (int k = 0; k < depth; ++k) {
      float from_a[each], from_b[each];
      for (int i = 0; i < each; ++i) {
        from_a[i] = a_tile[side * i + y][k];
        from_b[i] = b_tile[k][side * i + x];
      }
      for (int i = 0; i < each; ++i) {
        for (int j = 0; j < each; ++j) sums[i][j] += from_a[i] * from_b[j];
      }
    }
    __syncthreads();
  }

#pragma unroll
  for (int i = 0; i < each; ++i) {
#pragma unroll
    for (int j = 0; j < each; ++j) {
      const int64_t row = top + side * i + y, column = left + side * j + x;
      m.out[row * m.columns + column] = m.finish(sums[i][j], row, column);
    }
  }
}

void multiply(dim3 grid, BatchedMatmul<float> matmul, bool transposed) {
  const auto kernel = transposed ? matmul_kernel<true> : matmul_kernel<false>;
  kernel<<<grid, side * side>>>(matmul);
}

}  // namespace

void muon_batched(Context& context, const std::vector<MuonMatrix>& matrices, const MuonStep& step) {
  for (const MuonBatch& batch : batches_of(matrices)) {
    update_batch<float>(context, batch, step, multiply);
  }
}

}  // namespace pop::fast
