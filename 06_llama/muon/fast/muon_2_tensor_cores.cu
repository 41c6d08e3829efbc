// Rung 2: tensor cores. Newton-Schulz corrects its own rounding, so 16 bits are enough. They are
// f16 even in a run in bf16: no number here is much above 3, f16 has three more bits, and a T4 has
// it.
#include "06_llama/muon/fast/batched.cuh"
#include "common/gpu/ptx.cuh"

namespace pop::fast {

using namespace muon_batch;

namespace {

constexpr int threads = 4 * 32, warp_tile = 32;  // the four warps each make a quarter of the tile
constexpr int padding = 8;  // so that the eight rows of a small matrix lie in different banks
using SharedTile = f16[tile][tile + padding];

// A thread's share of a tile, on its way from global to shared memory.
struct Fetched {
  static constexpr int across = tile / 8, down = threads / across;
  Packed128<f16> packs[tile / down];

  __device__ void load(const f16* corner, int64_t row_stride) {
    const f16* own = corner + threadIdx.x / across * row_stride + threadIdx.x % across * 8;
#pragma unroll
    for (int i = 0; i < tile / down; ++i)
      packs[i] = Packed128<f16>::load(own + i * down * row_stride);
  }
  __device__ void store(SharedTile& to) const {
#pragma unroll
    for (int i = 0; i < tile / down; ++i) {
      packs[i].store(&to[i * down + threadIdx.x / across][threadIdx.x % across * 8]);
    }
  }
};

using Sums = float[warp_tile / 16][warp_tile / 8][4];

// A square of 16 × 16 comes as four small matrices: upper left, lower left, upper right, lower
// right. In a transposed b, left and right are the halves of k; otherwise, upper and lower are.
template <bool transposed>
__device__ void add_matmul(Sums& sums, const SharedTile& a, const SharedTile& b, int top,
                           int left) {
  const int row = threadIdx.x % 16, column = threadIdx.x % 32 / 16 * 8;
#pragma unroll
  for (int k = 0; k < tile; k += 16) {
    uint32_t from_a[warp_tile / 16][4], from_b[warp_tile / 16][4];
#pragma unroll
    for (int i = 0; i < warp_tile / 16; ++i) {
      load_matrices(from_a[i], &a[top + 16 * i + row][k + column]);
      if (transposed) {
        load_matrices(from_b[i], &b[left + 16 * i + row][k + column]);
      } else {
        load_matrices_transposed(from_b[i], &b[k + row][left + 16 * i + column]);
      }
    }
#pragma unroll
    for (int half = 0; half < 2; ++half) {  // of k
#pragma unroll
      for (int i = 0; i < warp_tile / 16; ++i) {
#pragma unroll
        for (int j = 0; j < warp_tile / 8; ++j) {
          const int quarter = transposed ? 2 * half + j % 2 : 2 * (j % 2) + half;
          mma_16x8x8(sums[i][j], from_a[i][2 * half], from_a[i][2 * half + 1],
                     from_b[j / 2][quarter]);
        }
      }
    }
  }
}

// A block makes a tile. While it multiplies two tiles, the next two are on their way to registers.
template <bool transposed>
__global__ void __launch_bounds__(threads) matmul_kernel(BatchedMatmul<f16> batch) {
  __shared__ __align__(16) SharedTile a_tile;
  __shared__ __align__(16) SharedTile b_tile;
  const BatchedMatmul<f16> m = batch.of_matrix(blockIdx.z);
  const int64_t top = blockIdx.y * int64_t{tile}, left = blockIdx.x * int64_t{tile};
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  const int warp_top = warp / 2 * warp_tile, warp_left = warp % 2 * warp_tile;

  Fetched a, b;
  const auto fetch = [&](int64_t first) {
    a.load(m.a + top * m.depth + first, m.depth);
    if (transposed) {
      b.load(m.b + left * m.depth + first, m.depth);
    } else {
      b.load(m.b + first * m.columns + left, m.columns);
    }
  };

  Sums sums = {};
  fetch(0);
  for (int64_t first = 0; first < m.depth; first += tile) {
    a.store(a_tile);
    b.store(b_tile);
    __syncthreads();
    if (first + tile < m.depth) fetch(first + tile);
    add_matmul<transposed>(sums, a_tile, b_tile, warp_top, warp_left);
    __syncthreads();
  }

  // A lane has two neighbours in every eighth row. All are finished before any is stored, or each
  // load of `a` would have to wait for the store before it.
  uint32_t pairs[warp_tile / 8][warp_tile / 8];
  const int64_t row = top + warp_top + lane / 4, column = left + warp_left + lane % 4 * 2;
#pragma unroll
  for (int i = 0; i < warp_tile / 8; ++i) {
#pragma unroll
    for (int j = 0; j < warp_tile / 8; ++j) {
      const float* two = &sums[i / 2][j][i % 2 * 2];
      pairs[i][j] = pack_pair<f16>(m.finish(two[0], row + 8 * i, column + 8 * j),
                                   m.finish(two[1], row + 8 * i, column + 8 * j + 1));
    }
  }
#pragma unroll
  for (int i = 0; i < warp_tile / 8; ++i) {
#pragma unroll
    for (int j = 0; j < warp_tile / 8; ++j) {
      *reinterpret_cast<uint32_t*>(&m.out[(row + 8 * i) * m.columns + column + 8 * j]) =
          pairs[i][j];
    }
  }
}

void multiply(dim3 grid, BatchedMatmul<f16> matmul, bool transposed) {
  const auto kernel = transposed ? matmul_kernel<true> : matmul_kernel<false>;
  kernel<<<grid, threads>>>(matmul);
}

}  // namespace

void muon_tensor_cores(Context& context, const std::vector<MuonMatrix>& matrices,
                       const MuonStep& step) {
  for (const MuonBatch& batch : batches_of(matrices)) {
    update_batch<f16>(context, batch, step, multiply);
  }
}

}  // namespace pop::fast
