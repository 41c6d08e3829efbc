// The matmul project, with all six steps done.
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

// 02-matmul-1: A thread for each element
namespace pop::exercise::matmul_1 {

constexpr int across = 32, down = 8;  // the threads of a block

// One thread for each element of out. A warp lies along a row.
__global__ void matmul_kernel(float* out, const float* a, const float* b, int m, int n, int k) {
  const int row = blockIdx.y * down + threadIdx.y;
  const int column = blockIdx.x * across + threadIdx.x;
  if (row >= m || column >= n) return;

  float sum = 0;
  for (int i = 0; i < k; ++i) sum += a[row * k + i] * b[i * n + column];
  out[row * n + column] = sum;
}

void multiply(Context&, Tensor out, Tensor a, Tensor b) {
  const int m = out.size(0), n = out.size(1), k = a.size(1);
  const dim3 grid(blocks_for(n, across), blocks_for(m, down));
  matmul_kernel<<<grid, dim3(across, down)>>>(out.floats(), a.floats(), b.floats(), m, n, k);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise::matmul_1

// 02-matmul-2: Tiles in shared memory
namespace pop::exercise::matmul_2 {

constexpr int tile = 32;

// One block for each tile of out, and one thread for each element.
__global__ void matmul_kernel(float* out, const float* a, const float* b, int m, int n, int k) {
  __shared__ float a_tile[tile][tile], b_tile[tile][tile];
  const int x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.y * tile + y, column = blockIdx.x * tile + x;

  float sum = 0;
  for (int first = 0; first < k; first += tile) {
    a_tile[y][x] = row < m && first + x < k ? a[row * k + first + x] : 0.0f;
    b_tile[y][x] = first + y < k && column < n ? b[(first + y) * n + column] : 0.0f;
    __syncthreads();  // the tiles are whole
    for (int i = 0; i < tile; ++i) sum += a_tile[y][i] * b_tile[i][x];
    __syncthreads();  // all have read them
  }
  if (row < m && column < n) out[row * n + column] = sum;
}

void multiply(Context&, Tensor out, Tensor a, Tensor b) {
  const int m = out.size(0), n = out.size(1), k = a.size(1);
  const dim3 grid(blocks_for(n, tile), blocks_for(m, tile));
  matmul_kernel<<<grid, dim3(tile, tile)>>>(out.floats(), a.floats(), b.floats(), m, n, k);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise::matmul_2

// 02-matmul-3: A patch of sums in registers
namespace pop::exercise::matmul_3 {

constexpr int side = 16, threads = side * side;  // a block, thought of as a square
constexpr int patch = 4, tile = side * patch;    // of out: a thread's, and the block's
constexpr int depth = 16;                        // of a slice along k

// One block for each tile of out, and one thread for each patch.
__global__ void matmul_kernel(float* out, const float* a, const float* b, int m, int n, int k) {
  __shared__ float a_tile[tile][depth], b_tile[depth][tile];
  const int x = threadIdx.x % side, y = threadIdx.x / side;
  const int top = blockIdx.y * tile, left = blockIdx.x * tile;

  float sums[patch][patch] = {};
  for (int first = 0; first < k; first += depth) {
    for (int e = threadIdx.x; e < tile * depth; e += threads) {
      const int row = top + e / depth, column = first + e % depth;
      a_tile[e / depth][e % depth] = row < m && column < k ? a[row * k + column] : 0.0f;
    }
    for (int e = threadIdx.x; e < depth * tile; e += threads) {
      const int row = first + e / tile, column = left + e % tile;
      b_tile[e / tile][e % tile] = row < k && column < n ? b[row * n + column] : 0.0f;
    }
    __syncthreads();  // the tiles are whole

    for (int step = 0; step < depth; ++step) {
      float from_a[patch], from_b[patch];
      for (int i = 0; i < patch; ++i) from_a[i] = a_tile[y + side * i][step];
      for (int j = 0; j < patch; ++j) from_b[j] = b_tile[step][x + side * j];
      for (int i = 0; i < patch; ++i) {
        for (int j = 0; j < patch; ++j) sums[i][j] += from_a[i] * from_b[j];
      }
    }
    __syncthreads();  // all have read them
  }

  for (int i = 0; i < patch; ++i) {
    for (int j = 0; j < patch; ++j) {
      const int row = top + y + side * i, column = left + x + side * j;
      if (row < m && column < n) out[row * n + column] = sums[i][j];
    }
  }
}

void multiply(Context&, Tensor out, Tensor a, Tensor b) {
  const int m = out.size(0), n = out.size(1), k = a.size(1);
  const dim3 grid(blocks_for(n, tile), blocks_for(m, tile));
  matmul_kernel<<<grid, threads>>>(out.floats(), a.floats(), b.floats(), m, n, k);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise::matmul_3

// 02-matmul-4: Four floats at a time
namespace pop::exercise::matmul_4 {

constexpr int side = 16, threads = side * side;
constexpr int patch = 8, tile = side * patch;
constexpr int depth = 16;

// One load and one store. Both addresses must be multiples of 16 bytes.
__device__ void copy_four(float* to, const float* from) {
  const float4 four = *reinterpret_cast<const float4*>(from);
  *reinterpret_cast<float4*>(to) = four;
}

// A thread's rows, and its columns, are two runs of four, half a tile apart.
__device__ int place(int thread, int i) { return i / 4 * (tile / 2) + 4 * thread + i % 4; }

// One block for each tile of out, and one thread for each patch.
__global__ void __launch_bounds__(threads, 2)
    matmul_kernel(float* out, const float* a, const float* b, int m, int n, int k) {
  __shared__ __align__(16) float a_tile[depth][tile + 4];  // transposed
  __shared__ __align__(16) float b_tile[depth][tile];
  const int x = threadIdx.x % side, y = threadIdx.x / side;
  const int top = blockIdx.y * tile, left = blockIdx.x * tile;

  float sums[patch][patch] = {};
  for (int first = 0; first < k; first += depth) {
    for (int e = 4 * threadIdx.x; e < tile * depth; e += 4 * threads) {
      const int row = e / depth, step = e % depth;
      alignas(16) float values[4] = {};
      if (top + row < m) copy_four(values, &a[(top + row) * k + first + step]);
      for (int i = 0; i < 4; ++i) a_tile[step + i][row] = values[i];
    }
    for (int e = 4 * threadIdx.x; e < depth * tile; e += 4 * threads) {
      const int step = e / tile, column = e % tile;
      alignas(16) float values[4] = {};
      if (left + column < n) copy_four(values, &b[(first + step) * n + left + column]);
      copy_four(&b_tile[step][column], values);
    }
    __syncthreads();

#pragma unroll
    for (int step = 0; step < depth; ++step) {
      alignas(16) float from_a[patch];
      alignas(16) float from_b[patch];
      for (int i = 0; i < patch; i += 4) copy_four(&from_a[i], &a_tile[step][place(y, i)]);
      for (int j = 0; j < patch; j += 4) copy_four(&from_b[j], &b_tile[step][place(x, j)]);
      for (int i = 0; i < patch; ++i) {
        for (int j = 0; j < patch; ++j) sums[i][j] += from_a[i] * from_b[j];
      }
    }
    __syncthreads();
  }

  for (int i = 0; i < patch; ++i) {
    for (int j = 0; j < patch; ++j) {
      const int row = top + place(y, i), column = left + place(x, j);
      if (row < m && column < n) out[row * n + column] = sums[i][j];
    }
  }
}

void multiply(Context&, Tensor out, Tensor a, Tensor b) {
  const int m = out.size(0), n = out.size(1), k = a.size(1);
  const dim3 grid(blocks_for(n, tile), blocks_for(m, tile));
  matmul_kernel<<<grid, threads>>>(out.floats(), a.floats(), b.floats(), m, n, k);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise::matmul_4

// 02-matmul-5: Tensor cores
#include <cuda_bf16.h>
#include <mma.h>

namespace pop::exercise::matmul_5 {

namespace wmma = nvcuda::wmma;
using bf16 = __nv_bfloat16;

constexpr int tile = 128, depth = 32;
constexpr int threads = 256;         // eight warps, which lie in two rows of four
constexpr int down = 4, across = 2;  // one warp's patch, in fragments of 16 x 16

using FragmentOfA = wmma::fragment<wmma::matrix_a, 16, 16, 16, bf16, wmma::row_major>;
using FragmentOfB = wmma::fragment<wmma::matrix_b, 16, 16, 16, bf16, wmma::row_major>;
using Sums = wmma::fragment<wmma::accumulator, 16, 16, 16, float>;

// One slice of a and of b. Each row has 8 numbers of padding, against bank conflicts.
constexpr int a_stride = depth + 8, b_stride = tile + 8;
struct alignas(32) Stage {
  bf16 a[tile][a_stride];
  bf16 b[depth][b_stride];
};

// Sixteen bytes at once. If `inside` is false, nothing is read and zeros arrive.
__device__ void copy_eight(bf16* to, const bf16* from, bool inside) {
  uint4 bits = {};
  if (inside) bits = *reinterpret_cast<const uint4*>(from);
  *reinterpret_cast<uint4*>(to) = bits;
}

__device__ void fetch(Stage& stage, const bf16* a, const bf16* b, int m, int n, int k, int first) {
  for (int e = 8 * threadIdx.x; e < tile * depth; e += 8 * threads) {
    const int row = blockIdx.y * tile + e / depth, column = first + e % depth;
    copy_eight(&stage.a[e / depth][e % depth], &a[row * k + column], row < m && column < k);
  }
  for (int e = 8 * threadIdx.x; e < depth * tile; e += 8 * threads) {
    const int row = first + e / tile, column = blockIdx.x * tile + e % tile;
    copy_eight(&stage.b[e / tile][e % tile], &b[row * n + column], row < k && column < n);
  }
}

// The corner of this warp's part of the tile.
__device__ int warp_top() { return threadIdx.x / 32 / 4 * 16 * down; }
__device__ int warp_left() { return threadIdx.x / 32 % 4 * 16 * across; }

__device__ void add_product(Sums (&sums)[down][across], const Stage& stage) {
#pragma unroll
  for (int step = 0; step < depth; step += 16) {
    FragmentOfB from_b[across];
    for (int j = 0; j < across; ++j) {
      wmma::load_matrix_sync(from_b[j], &stage.b[step][warp_left() + 16 * j], b_stride);
    }
    for (int i = 0; i < down; ++i) {
      FragmentOfA from_a;
      wmma::load_matrix_sync(from_a, &stage.a[warp_top() + 16 * i][step], a_stride);
      for (int j = 0; j < across; ++j) wmma::mma_sync(sums[i][j], from_a, from_b[j], sums[i][j]);
    }
  }
}

__device__ void store(float* out, const Sums (&sums)[down][across], int m, int n) {
  for (int i = 0; i < down; ++i) {
    for (int j = 0; j < across; ++j) {
      const int row = blockIdx.y * tile + warp_top() + 16 * i;
      const int column = blockIdx.x * tile + warp_left() + 16 * j;
      if (row >= m || column >= n) continue;
      wmma::store_matrix_sync(&out[row * n + column], sums[i][j], n, wmma::mem_row_major);
    }
  }
}

// One block for each tile of out, and one warp for each 64 x 32 of it.
__global__ void __launch_bounds__(threads, 2)
    matmul_kernel(float* out, const bf16* a, const bf16* b, int m, int n, int k) {
  __shared__ Stage stage;
  Sums sums[down][across];
  for (int i = 0; i < down; ++i) {
    for (int j = 0; j < across; ++j) wmma::fill_fragment(sums[i][j], 0.0f);
  }

  for (int first = 0; first < k; first += depth) {
    fetch(stage, a, b, m, n, k, first);
    __syncthreads();
    add_product(sums, stage);
    __syncthreads();
  }
  store(out, sums, m, n);
}

void multiply(Context&, Tensor out, Tensor a, Tensor b) {
  const int m = out.size(0), n = out.size(1), k = a.size(1);
  const dim3 grid(blocks_for(n, tile), blocks_for(m, tile));
  matmul_kernel<<<grid, threads>>>(out.floats(), a.as<bf16>(), b.as<bf16>(), m, n, k);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise::matmul_5

// 02-matmul-6: Fetch while you multiply
#include <mma.h>

#include "common/gpu/ptx.cuh"

namespace pop::exercise::matmul_6 {

using fast::commit_copies;
using fast::copy_async;
using fast::wait_for_copies;
namespace wmma = nvcuda::wmma;
using bf16 = __nv_bfloat16;

constexpr int tile = 128, depth = 32;
constexpr int threads = 256;         // eight warps, which lie in two rows of four
constexpr int down = 4, across = 2;  // one warp's patch, in fragments of 16 x 16

using FragmentOfA = wmma::fragment<wmma::matrix_a, 16, 16, 16, bf16, wmma::row_major>;
using FragmentOfB = wmma::fragment<wmma::matrix_b, 16, 16, 16, bf16, wmma::row_major>;
using Sums = wmma::fragment<wmma::accumulator, 16, 16, 16, float>;

// One slice of a and of b. Each row has 8 numbers of padding, against bank conflicts.
constexpr int a_stride = depth + 8, b_stride = tile + 8;
struct alignas(32) Stage {
  bf16 a[tile][a_stride];
  bf16 b[depth][b_stride];
};

__device__ void fetch(Stage& stage, const bf16* a, const bf16* b, int m, int n, int k, int first) {
  for (int e = 8 * threadIdx.x; e < tile * depth; e += 8 * threads) {
    const int row = blockIdx.y * tile + e / depth, column = first + e % depth;
    copy_async(&stage.a[e / depth][e % depth], &a[row * k + column], row < m && column < k);
  }
  for (int e = 8 * threadIdx.x; e < depth * tile; e += 8 * threads) {
    const int row = first + e / tile, column = blockIdx.x * tile + e % tile;
    copy_async(&stage.b[e / tile][e % tile], &b[row * n + column], row < k && column < n);
  }
}

// The corner of this warp's part of the tile.
__device__ int warp_top() { return threadIdx.x / 32 / 4 * 16 * down; }
__device__ int warp_left() { return threadIdx.x / 32 % 4 * 16 * across; }

__device__ void add_product(Sums (&sums)[down][across], const Stage& stage) {
#pragma unroll
  for (int step = 0; step < depth; step += 16) {
    FragmentOfB from_b[across];
    for (int j = 0; j < across; ++j) {
      wmma::load_matrix_sync(from_b[j], &stage.b[step][warp_left() + 16 * j], b_stride);
    }
    for (int i = 0; i < down; ++i) {
      FragmentOfA from_a;
      wmma::load_matrix_sync(from_a, &stage.a[warp_top() + 16 * i][step], a_stride);
      for (int j = 0; j < across; ++j) wmma::mma_sync(sums[i][j], from_a, from_b[j], sums[i][j]);
    }
  }
}

__device__ void store(float* out, const Sums (&sums)[down][across], int m, int n) {
  for (int i = 0; i < down; ++i) {
    for (int j = 0; j < across; ++j) {
      const int row = blockIdx.y * tile + warp_top() + 16 * i;
      const int column = blockIdx.x * tile + warp_left() + 16 * j;
      if (row >= m || column >= n) continue;
      wmma::store_matrix_sync(&out[row * n + column], sums[i][j], n, wmma::mem_row_major);
    }
  }
}

// One block for each tile of out, and one warp for each 64 x 32 of it.
__global__ void __launch_bounds__(threads, 2)
    matmul_kernel(float* out, const bf16* a, const bf16* b, int m, int n, int k) {
  __shared__ Stage stages[2];
  Sums sums[down][across];
  for (int i = 0; i < down; ++i) {
    for (int j = 0; j < across; ++j) wmma::fill_fragment(sums[i][j], 0.0f);
  }

  fetch(stages[0], a, b, m, n, k, 0);
  commit_copies();
  for (int slice = 0; slice * depth < k; ++slice) {
    const int next = (slice + 1) * depth;
    if (next < k) fetch(stages[(slice + 1) % 2], a, b, m, n, k, next);
    commit_copies();  // even an empty group, so that the wait below counts right
    wait_for_copies<1>();
    __syncthreads();  // everybody's copies of this slice have landed
    add_product(sums, stages[slice % 2]);
    __syncthreads();  // this stage may be filled again
  }
  store(out, sums, m, n);
}

void multiply(Context&, Tensor out, Tensor a, Tensor b) {
  const int m = out.size(0), n = out.size(1), k = a.size(1);
  const dim3 grid(blocks_for(n, tile), blocks_for(m, tile));
  matmul_kernel<<<grid, threads>>>(out.floats(), a.as<bf16>(), b.as<bf16>(), m, n, k);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise::matmul_6
