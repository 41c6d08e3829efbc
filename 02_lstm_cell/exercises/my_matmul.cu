// The matmul project: six steps, from one thread for each element to a pipeline on tensor cores.
//
//   out[m, n] = a[m, k] · b[k, n]     each dense, row after row: a[i, j] is a[i * k + j]
//
// Each step has its own part of this file and its own namespace. Copy your kernel down from the
// step before, and change the copy. A check reads the file only to the end of its step's part, so
// what you write below cannot undo a pass. Keep the line with which each part begins.
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

// 02-matmul-1: A thread for each element
//
// TODO: have each thread work out one element of out. The sizes are any that you can think of.
// Choose rows and columns so that the lanes of a warp read neighbouring floats of b.
// Read: docs/02_lstm_cell/matmul-project.md#step-1-a-thread-for-each-element
namespace pop::exercise::matmul_1 {

constexpr int across = 32, down = 8;  // the threads of a block

// One thread for each element of out. A warp lies along a row.
__global__ void matmul_kernel(float* out, const float* a, const float* b, int m, int n, int k) {
  // TODO
}

void multiply(Context&, Tensor out, Tensor a, Tensor b) {
  const int m = out.size(0), n = out.size(1), k = a.size(1);
  const dim3 grid(blocks_for(n, across), blocks_for(m, down));
  matmul_kernel<<<grid, dim3(across, down)>>>(out.floats(), a.floats(), b.floats(), m, n, k);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise::matmul_1

// 02-matmul-2: Tiles in shared memory
//
// TODO: let the threads of a block share their loads. Walk along k a slice at a time: fetch a tile
// of a and one of b into shared memory, and multiply those. The sizes are still any.
// Read: docs/02_lstm_cell/matmul-project.md#step-2-tiles-in-shared-memory
namespace pop::exercise::matmul_2 {

constexpr int tile = 32;

// One block for each tile of out, and one thread for each element.
__global__ void matmul_kernel(float* out, const float* a, const float* b, int m, int n, int k) {
  // TODO
}

void multiply(Context&, Tensor out, Tensor a, Tensor b) {
  const int m = out.size(0), n = out.size(1), k = a.size(1);
  const dim3 grid(blocks_for(n, tile), blocks_for(m, tile));
  matmul_kernel<<<grid, dim3(tile, tile)>>>(out.floats(), a.floats(), b.floats(), m, n, k);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise::matmul_2

// 02-matmul-3: A patch of sums in registers
//
// TODO: give each thread 4 x 4 elements of out, so that it reads 8 numbers from shared memory for
// every 16 multiply-adds. The sizes are still any.
// Read: docs/02_lstm_cell/matmul-project.md#step-3-a-patch-of-sums-in-registers
namespace pop::exercise::matmul_3 {

constexpr int side = 16, threads = side * side;  // a block, thought of as a square
constexpr int patch = 4, tile = side * patch;    // of out: a thread's, and the block's
constexpr int depth = 16;                        // of a slice along k

// One block for each tile of out, and one thread for each patch.
__global__ void matmul_kernel(float* out, const float* a, const float* b, int m, int n, int k) {
  // TODO
}

void multiply(Context&, Tensor out, Tensor a, Tensor b) {
  const int m = out.size(0), n = out.size(1), k = a.size(1);
  const dim3 grid(blocks_for(n, tile), blocks_for(m, tile));
  matmul_kernel<<<grid, threads>>>(out.floats(), a.floats(), b.floats(), m, n, k);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise::matmul_3

// 02-matmul-4: Four floats at a time
//
// TODO: give each thread 8 x 8 elements, and make every load a float4, from global and from shared
// memory. From this step on, m, n and k are multiples of 16.
// Read: docs/02_lstm_cell/matmul-project.md#step-4-four-floats-at-a-time
namespace pop::exercise::matmul_4 {

constexpr int side = 16, threads = side * side;
constexpr int patch = 8, tile = side * patch;
constexpr int depth = 16;

// One load and one store. Both addresses must be multiples of 16 bytes.
__device__ void copy_four(float* to, const float* from) {
  const float4 four = *reinterpret_cast<const float4*>(from);
  *reinterpret_cast<float4*>(to) = four;
}

// One block for each tile of out, and one thread for each patch.
__global__ void __launch_bounds__(threads, 2)
    matmul_kernel(float* out, const float* a, const float* b, int m, int n, int k) {
  // TODO
}

void multiply(Context&, Tensor out, Tensor a, Tensor b) {
  const int m = out.size(0), n = out.size(1), k = a.size(1);
  const dim3 grid(blocks_for(n, tile), blocks_for(m, tile));
  matmul_kernel<<<grid, threads>>>(out.floats(), a.floats(), b.floats(), m, n, k);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise::matmul_4

// 02-matmul-5: Tensor cores
//
// TODO: a and b now come in bf16. Fetch a slice of each as before, and let each warp multiply
// fragments of 16 x 16 on the tensor cores. The sums stay in fp32.
// Read: docs/02_lstm_cell/matmul-project.md#step-5-tensor-cores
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

// One block for each tile of out, and one warp for each 64 x 32 of it.
__global__ void __launch_bounds__(threads, 2)
    matmul_kernel(float* out, const bf16* a, const bf16* b, int m, int n, int k) {
  __shared__ Stage stage;
  // TODO
}

void multiply(Context&, Tensor out, Tensor a, Tensor b) {
  const int m = out.size(0), n = out.size(1), k = a.size(1);
  const dim3 grid(blocks_for(n, tile), blocks_for(m, tile));
  matmul_kernel<<<grid, threads>>>(out.floats(), a.as<bf16>(), b.as<bf16>(), m, n, k);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise::matmul_5

// 02-matmul-6: Fetch while you multiply
//
// TODO: keep two stages. While the tensor cores work on one, let cp.async fill the other.
// copy_async() takes the arguments of copy_eight(): see common/gpu/ptx.cuh.
// Read: docs/02_lstm_cell/matmul-project.md#step-6-fetch-while-you-multiply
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

// One block for each tile of out, and one warp for each 64 x 32 of it.
__global__ void __launch_bounds__(threads, 2)
    matmul_kernel(float* out, const bf16* a, const bf16* b, int m, int n, int k) {
  __shared__ Stage stages[2];
  // TODO
}

void multiply(Context&, Tensor out, Tensor a, Tensor b) {
  const int m = out.size(0), n = out.size(1), k = a.size(1);
  const dim3 grid(blocks_for(n, tile), blocks_for(m, tile));
  matmul_kernel<<<grid, threads>>>(out.floats(), a.as<bf16>(), b.as<bf16>(), m, n, k);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise::matmul_6
