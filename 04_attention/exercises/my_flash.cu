// The flash attention project: six steps, from the online softmax to tensor cores, both ways.
//
//   q, k, v, out   [heads, length, head_size], dense. Query i sees the keys 0 to i of its head
//   log_sums       [heads, length]: the logarithm of each query's sum of exp(score)
//   score[i][j]    scale * (q[i] . k[j])
//
// Each step has its own part of this file and its own namespace. Copy code down from the steps
// before, and change the copy. A check reads the file only to the end of its step's part, so what
// you write below cannot undo a pass. Keep the line with which each part begins.
#include <cmath>

#include "common/buffer.hpp"
#include "common/gpu/warp.cuh"

namespace pop::exercise {

constexpr int head_size = 64;

// In all steps but the first, blockIdx.y is the head. These give that head's part of a tensor.
template <class Element>
__device__ Element* rows_of_head(Element* tensor, int length) {
  return tensor + int64_t{blockIdx.y} * length * head_size;
}
template <class Element>
__device__ Element* numbers_of_head(Element* tensor, int length) {
  return tensor + int64_t{blockIdx.y} * length;
}

}  // namespace pop::exercise

// 04-flash-1: The online softmax
//
// TODO: for each row of scores, find log(sum of exp(score)). Read each score only once, and let no
// exp() overflow or vanish: the scores may lie near 200, or near -200. A row has any length.
// Read: docs/04_attention/flash-project.md#step-1-the-online-softmax
namespace pop::exercise::flash_1 {

constexpr int warps = 4;

// One warp for each row: threadIdx.x is the lane, and threadIdx.y the warp.
__global__ void log_sums_kernel(float* log_sums, const float* scores, int rows, int columns) {
  // TODO
}

void find_log_sums(Context&, Tensor log_sums, Tensor scores) {
  const int rows = scores.size(0), columns = scores.size(1);
  log_sums_kernel<<<blocks_for(rows, warps), dim3(32, warps)>>>(log_sums.floats(), scores.floats(),
                                                                rows, columns);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise::flash_1

// 04-flash-2: Attention without the table
//
// TODO: walk once over the keys that a query sees, and keep the online softmax and the mixture of
// values in registers. Store nothing but out and log_sums. The length is any.
// Read: docs/04_attention/flash-project.md#step-2-attention-without-the-table
namespace pop::exercise::flash_2 {

constexpr int threads = 64;

// One thread for each query.
__global__ void forward_kernel(float* out, float* log_sums, const float* q, const float* k,
                               const float* v, int length, float scale) {
  out = rows_of_head(out, length);
  q = rows_of_head(q, length);
  k = rows_of_head(k, length);
  v = rows_of_head(v, length);
  log_sums = numbers_of_head(log_sums, length);

  // TODO
}

void attend(Context&, Tensor out, Tensor log_sums, Tensor q, Tensor k, Tensor v, float scale) {
  const int heads = q.size(0), length = q.size(1);
  const dim3 grid(blocks_for(length, threads), heads);
  forward_kernel<<<grid, threads>>>(out.floats(), log_sums.floats(), q.floats(), k.floats(),
                                    v.floats(), length, scale);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise::flash_2

// 04-flash-3: Share the keys
//
// TODO: let the block fetch the keys and values into shared memory, a tile at a time, for all of
// its queries. Fetch no tile that none of them sees. The length is still any.
// Read: docs/04_attention/flash-project.md#step-3-share-the-keys
namespace pop::exercise::flash_3 {

constexpr int threads = 64;  // and as many queries for each block
constexpr int tile = 32;     // keys at a time

// One thread for each query.
__global__ void forward_kernel(float* out, float* log_sums, const float* q, const float* k,
                               const float* v, int length, float scale) {
  out = rows_of_head(out, length);
  q = rows_of_head(q, length);
  k = rows_of_head(k, length);
  v = rows_of_head(v, length);
  log_sums = numbers_of_head(log_sums, length);

  // TODO
}

void attend(Context&, Tensor out, Tensor log_sums, Tensor q, Tensor k, Tensor v, float scale) {
  const int heads = q.size(0), length = q.size(1);
  const dim3 grid(blocks_for(length, threads), heads);
  forward_kernel<<<grid, threads>>>(out.floats(), log_sums.floats(), q.floats(), k.floats(),
                                    v.floats(), length, scale);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise::flash_3

// 04-flash-4: Backward, from one number for each query
//
// TODO: find d_q, d_k and d_v, making each pair's weight again from its score and log_sums. Every
// sum has one owner, which stores it once: use no atomics. The length is still any.
// Read: docs/04_attention/flash-project.md#step-4-backward
namespace pop::exercise::flash_4 {

constexpr int threads = 64;

// What the three kernels share.
struct Pass {
  const float *q, *k, *v, *d_out;
  const float *out, *log_sums;
  float* means;  // [heads, length]: the first kernel writes them, for the other two
  int length;
  float scale;

  __device__ Pass of_head() const {
    return {rows_of_head(q, length),
            rows_of_head(k, length),
            rows_of_head(v, length),
            rows_of_head(d_out, length),
            rows_of_head(out, length),
            numbers_of_head(log_sums, length),
            numbers_of_head(means, length),
            length,
            scale};
  }
};

// One thread for each query: means[i] = d_out[i] . out[i]
__global__ void means_kernel(Pass all_heads) {
  const Pass pass = all_heads.of_head();
  // TODO
}

// One thread for each query, which walks over the keys that it sees.
__global__ void queries_kernel(float* d_q, Pass all_heads) {
  const Pass pass = all_heads.of_head();
  d_q = rows_of_head(d_q, pass.length);
  // TODO
}

// One thread for each key, which walks over the queries that see it, from the last one down.
__global__ void keys_kernel(float* d_k, float* d_v, Pass all_heads) {
  const Pass pass = all_heads.of_head();
  d_k = rows_of_head(d_k, pass.length);
  d_v = rows_of_head(d_v, pass.length);
  // TODO
}

void attend_backward(Context& context, Tensor d_q, Tensor d_k, Tensor d_v, Tensor d_out, Tensor out,
                     Tensor log_sums, Tensor q, Tensor k, Tensor v, float scale) {
  const int heads = q.size(0), length = q.size(1);
  const Scratch means(context, log_sums.shape);
  const Pass pass = {q.floats(),        k.floats(),     v.floats(), d_out.floats(), out.floats(),
                     log_sums.floats(), means.floats(), length,     scale};
  const dim3 grid(blocks_for(length, threads), heads);
  means_kernel<<<grid, threads>>>(pass);
  queries_kernel<<<grid, threads>>>(d_q.floats(), pass);
  keys_kernel<<<grid, threads>>>(d_k.floats(), d_v.floats(), pass);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise::flash_4

// 04-flash-5: Forward on tensor cores
//
// TODO: q, k and v now come in bf16, and the length is a multiple of 64. Make a tile of scores on
// the tensor cores, do the online softmax where they lie, and mix the values on the tensor cores
// too.
// Read: docs/04_attention/flash-project.md#step-5-forward-on-tensor-cores
#include "common/gpu/ptx.cuh"

// These are given, for this step and the next. A block has four warps, and works on tables of
// 64 x 64. Each warp holds a strip of 16 rows of such a table in its registers.
namespace pop::exercise::strips {

using fast::bf16;
constexpr int tile = 64, threads = 128;
using Tile = bf16[tile][head_size + 8];  // in shared memory, where it must be __align__(16)

// A strip in fp32. A lane's at[n][e] is the element in row_of(e) and column_of(n, e) of the table.
struct Sums {
  float at[8][4];
};
__device__ int row_of(int e) { return threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4 + e / 2 * 8; }
__device__ int column_of(int n, int e) { return 8 * n + threadIdx.x % 4 * 2 + e % 2; }

// A strip in bf16, as the tensor cores take their left factor.
struct Factor {
  uint32_t at[4][4];
};

// The whole block copies the 64 rows from `first` on. There is no barrier in here.
__device__ void fetch(Tile& to, const bf16* rows, int first) {
  for (int e = 8 * threadIdx.x; e < tile * head_size; e += 8 * threads) {
    *reinterpret_cast<uint4*>(&to[e / head_size][e % head_size]) =
        *reinterpret_cast<const uint4*>(&rows[first * head_size + e]);
  }
}

// This warp's 16 rows of a tile.
__device__ Factor strip_of(const Tile& from) {
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  Factor strip;
  for (int s = 0; s < 4; ++s) {
    fast::load_matrices(strip.at[s], &from[16 * warp + lane % 16][16 * s + lane / 16 * 8]);
  }
  return strip;
}

// One matmul's result as the next one's left factor. No number leaves its lane.
__device__ Factor rounded(const Sums& sums) {
  Factor strip;
  for (int n = 0; n < 8; ++n) {
    strip.at[n / 2][n % 2 * 2] = fast::pack_bf16(sums.at[n][0], sums.at[n][1]);
    strip.at[n / 2][n % 2 * 2 + 1] = fast::pack_bf16(sums.at[n][2], sums.at[n][3]);
  }
  return strip;
}

// The dot product of each row of a with each row of b: a times the transpose of b.
__device__ Sums dot_products(const Factor& a, const Tile& b) {
  const int lane = threadIdx.x % 32;
  Sums sums = {};
#pragma unroll
  for (int s = 0; s < 4; ++s) {
    for (int n = 0; n < 8; n += 2) {
      uint32_t four[4];
      fast::load_matrices(four, &b[8 * n + lane / 16 * 8 + lane % 8][16 * s + lane / 8 % 2 * 8]);
      fast::mma_16x8x16(sums.at[n], a.at[s], four[0], four[1]);
      fast::mma_16x8x16(sums.at[n + 1], a.at[s], four[2], four[3]);
    }
  }
  return sums;
}

// Adds b's rows to each row of the sums, in the amounts that a's row gives: sums += a times b.
__device__ void add_mixtures(Sums& sums, const Factor& a, const Tile& b) {
  const int lane = threadIdx.x % 32;
#pragma unroll
  for (int s = 0; s < 4; ++s) {
    for (int n = 0; n < 8; n += 2) {
      uint32_t four[4];
      fast::load_matrices_transposed(four, &b[16 * s + lane % 16][8 * n + lane / 16 * 8]);
      fast::mma_16x8x16(sums.at[n], a.at[s], four[0], four[1]);
      fast::mma_16x8x16(sums.at[n + 1], a.at[s], four[2], four[3]);
    }
  }
}

// Writes this warp's strip into the 64 rows from `first` on.
__device__ void store(float* rows, int first, const Sums& sums) {
  for (int n = 0; n < 8; ++n) {
    for (int e = 0; e < 4; ++e) {
      rows[(first + row_of(e)) * head_size + column_of(n, e)] = sums.at[n][e];
    }
  }
}

}  // namespace pop::exercise::strips

namespace pop::exercise::flash_5 {

using namespace strips;

// One block for each 64 queries, and one warp for 16 of them.
__global__ void __launch_bounds__(threads)
    forward_kernel(float* out, float* log_sums, const bf16* q, const bf16* k, const bf16* v,
                   int length, float scale) {
  out = rows_of_head(out, length);
  q = rows_of_head(q, length);
  k = rows_of_head(k, length);
  v = rows_of_head(v, length);
  log_sums = numbers_of_head(log_sums, length);

  __shared__ __align__(16) Tile keys;
  __shared__ __align__(16) Tile values;
  // TODO
}

void attend(Context&, Tensor out, Tensor log_sums, Tensor q, Tensor k, Tensor v, float scale) {
  const int heads = q.size(0), length = q.size(1);
  const dim3 grid(blocks_for(length, tile), heads);
  forward_kernel<<<grid, threads>>>(out.floats(), log_sums.floats(), q.as<bf16>(), k.as<bf16>(),
                                    v.as<bf16>(), length, scale);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise::flash_5

// 04-flash-6: Backward on tensor cores
//
// TODO: do step 4 a table of 64 x 64 at a time, with the helpers of step 5. q, k, v and d_out come
// in bf16, and the length is a multiple of 64.
// Read: docs/04_attention/flash-project.md#step-6-backward-on-tensor-cores
namespace pop::exercise::flash_6 {

using namespace strips;

// What the three kernels share.
struct Pass {
  const bf16 *q, *k, *v, *d_out;
  const float *out, *log_sums;
  float* means;  // [heads, length]: the first kernel writes them, for the other two
  int length;
  float scale;

  __device__ Pass of_head() const {
    return {rows_of_head(q, length),
            rows_of_head(k, length),
            rows_of_head(v, length),
            rows_of_head(d_out, length),
            rows_of_head(out, length),
            numbers_of_head(log_sums, length),
            numbers_of_head(means, length),
            length,
            scale};
  }
};

// One thread for each query, in blocks of `tile` threads: means[i] = d_out[i] . out[i]
__global__ void means_kernel(Pass all_heads) {
  const Pass pass = all_heads.of_head();
  // TODO
}

// One block for each 64 queries. In its tables a row is a query, and a column a key.
__global__ void __launch_bounds__(threads) queries_kernel(float* d_q, Pass all_heads) {
  const Pass pass = all_heads.of_head();
  d_q = rows_of_head(d_q, pass.length);
  __shared__ __align__(16) Tile keys;
  __shared__ __align__(16) Tile values;
  // TODO
}

// One block for each 64 keys. In its tables a row is a key, and a column a query.
__global__ void __launch_bounds__(threads) keys_kernel(float* d_k, float* d_v, Pass all_heads) {
  const Pass pass = all_heads.of_head();
  d_k = rows_of_head(d_k, pass.length);
  d_v = rows_of_head(d_v, pass.length);
  __shared__ __align__(16) Tile queries;
  __shared__ __align__(16) Tile d_outs;
  // TODO
}

void attend_backward(Context& context, Tensor d_q, Tensor d_k, Tensor d_v, Tensor d_out, Tensor out,
                     Tensor log_sums, Tensor q, Tensor k, Tensor v, float scale) {
  const int heads = q.size(0), length = q.size(1);
  const Scratch means(context, log_sums.shape);
  const Pass pass = {q.as<bf16>(),     k.as<bf16>(), v.as<bf16>(),
                     d_out.as<bf16>(), out.floats(), log_sums.floats(),
                     means.floats(),   length,       scale};
  const dim3 grid(blocks_for(length, tile), heads);
  means_kernel<<<grid, tile>>>(pass);
  queries_kernel<<<grid, threads>>>(d_q.floats(), pass);
  keys_kernel<<<grid, threads>>>(d_k.floats(), d_v.floats(), pass);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise::flash_6
