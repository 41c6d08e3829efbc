// The flash attention project, with all six steps done.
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
namespace pop::exercise::flash_1 {

constexpr int warps = 4;

// One warp for each row: threadIdx.x is the lane, and threadIdx.y the warp.
__global__ void log_sums_kernel(float* log_sums, const float* scores, int rows, int columns) {
  const int row = blockIdx.x * warps + threadIdx.y;
  if (row >= rows) return;

  float largest = -FLT_MAX, sum = 0;
  for (int j = threadIdx.x; j < columns; j += warpSize) {
    const float score = scores[row * columns + j];
    const float raised = fmaxf(largest, score);
    sum = sum * expf(largest - raised) + expf(score - raised);
    largest = raised;
  }
  const float of_row = warp_max(largest);
  sum = warp_sum(sum * expf(largest - of_row));
  if (threadIdx.x == 0) log_sums[row] = of_row + logf(sum);
}

void find_log_sums(Context&, Tensor log_sums, Tensor scores) {
  const int rows = scores.size(0), columns = scores.size(1);
  log_sums_kernel<<<blocks_for(rows, warps), dim3(32, warps)>>>(log_sums.floats(), scores.floats(),
                                                                rows, columns);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise::flash_1

// 04-flash-2: Attention without the table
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

  const int i = blockIdx.x * threads + threadIdx.x;
  if (i >= length) return;
  float query[head_size], mixed[head_size] = {};
  for (int d = 0; d < head_size; ++d) query[d] = scale * q[i * head_size + d];

  float largest = -FLT_MAX, sum = 0;
  for (int j = 0; j <= i; ++j) {
    float score = 0;
    for (int d = 0; d < head_size; ++d) score += query[d] * k[j * head_size + d];
    const float raised = fmaxf(largest, score);
    const float repair = expf(largest - raised), weight = expf(score - raised);
    largest = raised;
    sum = sum * repair + weight;
    for (int d = 0; d < head_size; ++d)
      mixed[d] = mixed[d] * repair + weight * v[j * head_size + d];
  }
  for (int d = 0; d < head_size; ++d) out[i * head_size + d] = mixed[d] / sum;
  log_sums[i] = largest + logf(sum);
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

  __shared__ float keys[tile][head_size], values[tile][head_size];
  const int i = blockIdx.x * threads + threadIdx.x;
  const int seen = min(static_cast<int>(blockIdx.x + 1) * threads, length);  // by the last query
  float query[head_size], mixed[head_size] = {};
  for (int d = 0; d < head_size; ++d) query[d] = i < length ? scale * q[i * head_size + d] : 0.0f;

  float largest = -FLT_MAX, sum = 0;
  for (int first = 0; first < seen; first += tile) {
    const int count = min(tile, seen - first);
    for (int e = threadIdx.x; e < count * head_size; e += threads) {
      keys[e / head_size][e % head_size] = k[first * head_size + e];
      values[e / head_size][e % head_size] = v[first * head_size + e];
    }
    __syncthreads();  // the tiles are whole

    for (int j = 0; j < count && first + j <= i && i < length; ++j) {
      float score = 0;
      for (int d = 0; d < head_size; ++d) score += query[d] * keys[j][d];
      const float raised = fmaxf(largest, score);
      const float repair = expf(largest - raised), weight = expf(score - raised);
      largest = raised;
      sum = sum * repair + weight;
      for (int d = 0; d < head_size; ++d) mixed[d] = mixed[d] * repair + weight * values[j][d];
    }
    __syncthreads();  // all have read them
  }
  if (i >= length) return;
  for (int d = 0; d < head_size; ++d) out[i * head_size + d] = mixed[d] / sum;
  log_sums[i] = largest + logf(sum);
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

using Row = float[head_size];

__device__ void load(Row& to, const float* rows, int index) {
  for (int d = 0; d < head_size; ++d) to[d] = rows[index * head_size + d];
}

__device__ void store(float* rows, int index, const Row& from) {
  for (int d = 0; d < head_size; ++d) rows[index * head_size + d] = from[d];
}

__device__ float dot(const Row& own, const float* rows, int index) {
  float sum = 0;
  for (int d = 0; d < head_size; ++d) sum += own[d] * rows[index * head_size + d];
  return sum;
}

__device__ void add(Row& to, float factor, const float* rows, int index) {
  for (int d = 0; d < head_size; ++d) to[d] += factor * rows[index * head_size + d];
}

// One thread for each query: means[i] = d_out[i] . out[i]
__global__ void means_kernel(Pass all_heads) {
  const Pass pass = all_heads.of_head();
  const int i = blockIdx.x * threads + threadIdx.x;
  if (i >= pass.length) return;
  Row d_out;
  load(d_out, pass.d_out, i);
  pass.means[i] = dot(d_out, pass.out, i);
}

// One thread for each query, which walks over the keys that it sees.
__global__ void queries_kernel(float* d_q, Pass all_heads) {
  const Pass pass = all_heads.of_head();
  d_q = rows_of_head(d_q, pass.length);
  const int i = blockIdx.x * threads + threadIdx.x;
  if (i >= pass.length) return;
  Row query, d_out, d_query = {};
  load(query, pass.q, i);
  load(d_out, pass.d_out, i);
  const float log_sum = pass.log_sums[i], mean = pass.means[i];

  for (int j = 0; j <= i; ++j) {
    const float p = expf(pass.scale * dot(query, pass.k, j) - log_sum);
    const float d_score = p * (dot(d_out, pass.v, j) - mean);
    add(d_query, pass.scale * d_score, pass.k, j);
  }
  store(d_q, i, d_query);
}

// One thread for each key, which walks over the queries that see it, from the last one down.
__global__ void keys_kernel(float* d_k, float* d_v, Pass all_heads) {
  const Pass pass = all_heads.of_head();
  d_k = rows_of_head(d_k, pass.length);
  d_v = rows_of_head(d_v, pass.length);
  const int j = blockIdx.x * threads + threadIdx.x;
  if (j >= pass.length) return;
  Row key, value, d_key = {}, d_value = {};
  load(key, pass.k, j);
  load(value, pass.v, j);

  for (int i = pass.length - 1; i >= j; --i) {  // so that a warp's lanes read the same query
    const float p = expf(pass.scale * dot(key, pass.q, i) - pass.log_sums[i]);
    const float d_score = p * (dot(value, pass.d_out, i) - pass.means[i]);
    add(d_value, p, pass.d_out, i);
    add(d_key, pass.scale * d_score, pass.q, i);
  }
  store(d_k, j, d_key);
  store(d_v, j, d_value);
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
  const int top = blockIdx.x * tile;
  fetch(keys, q, top);  // that tile is free as yet
  __syncthreads();
  const Factor queries = strip_of(keys);

  Sums mixed = {};
  float largest[2] = {-FLT_MAX, -FLT_MAX}, sum[2] = {};  // of a lane's two rows
  for (int first = 0; first <= top; first += tile) {
    __syncthreads();
    fetch(keys, k, first);
    fetch(values, v, first);
    __syncthreads();

    Sums table = dot_products(queries, keys);
    float raised[2] = {largest[0], largest[1]}, repair[2];
    for (int n = 0; n < 8; ++n) {
      for (int e = 0; e < 4; ++e) {
        const bool hidden = first + column_of(n, e) > top + row_of(e);
        table.at[n][e] = hidden ? -INFINITY : scale * table.at[n][e];
        raised[e / 2] = fmaxf(raised[e / 2], table.at[n][e]);
      }
    }
    for (int r = 0; r < 2; ++r) {
      raised[r] = warp_max(raised[r], 4);
      repair[r] = __expf(largest[r] - raised[r]);
      largest[r] = raised[r];
      sum[r] *= repair[r];
    }
    for (int n = 0; n < 8; ++n) {
      for (int e = 0; e < 4; ++e) {
        table.at[n][e] = __expf(table.at[n][e] - largest[e / 2]);
        sum[e / 2] += table.at[n][e];
        mixed.at[n][e] *= repair[e / 2];
      }
    }
    add_mixtures(mixed, rounded(table), values);
  }

  for (int r = 0; r < 2; ++r) {
    sum[r] = warp_sum(sum[r], 4);
    if (threadIdx.x % 4 == 0) log_sums[top + row_of(2 * r)] = largest[r] + logf(sum[r]);
  }
  for (int n = 0; n < 8; ++n) {
    for (int e = 0; e < 4; ++e) mixed.at[n][e] /= sum[e / 2];
  }
  store(out, top, mixed);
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
  const int i = blockIdx.x * tile + threadIdx.x;
  float mean = 0;
  for (int d = i * head_size; d < (i + 1) * head_size; ++d) {
    mean += __bfloat162float(pass.d_out[d]) * pass.out[d];
  }
  pass.means[i] = mean;
}

// One block for each 64 queries. In its tables a row is a query, and a column a key.
__global__ void __launch_bounds__(threads) queries_kernel(float* d_q, Pass all_heads) {
  const Pass pass = all_heads.of_head();
  d_q = rows_of_head(d_q, pass.length);
  __shared__ __align__(16) Tile keys;
  __shared__ __align__(16) Tile values;
  const int top = blockIdx.x * tile;
  fetch(keys, pass.q, top);
  fetch(values, pass.d_out, top);
  __syncthreads();
  const Factor queries = strip_of(keys), d_outs = strip_of(values);

  Sums d_queries = {};
  for (int first = 0; first <= top; first += tile) {
    __syncthreads();
    fetch(keys, pass.k, first);
    fetch(values, pass.v, first);
    __syncthreads();

    const Sums dots = dot_products(queries, keys);
    Sums d_table = dot_products(d_outs, values);
    for (int n = 0; n < 8; ++n) {
      for (int e = 0; e < 4; ++e) {
        const int i = top + row_of(e), j = first + column_of(n, e);
        const float p = __expf(pass.scale * dots.at[n][e] - pass.log_sums[i]);
        const float d_score = p * (d_table.at[n][e] - pass.means[i]);
        d_table.at[n][e] = j > i ? 0.0f : pass.scale * d_score;
      }
    }
    add_mixtures(d_queries, rounded(d_table), keys);
  }
  store(d_q, top, d_queries);
}

// One block for each 64 keys. In its tables a row is a key, and a column a query.
__global__ void __launch_bounds__(threads) keys_kernel(float* d_k, float* d_v, Pass all_heads) {
  const Pass pass = all_heads.of_head();
  d_k = rows_of_head(d_k, pass.length);
  d_v = rows_of_head(d_v, pass.length);
  __shared__ __align__(16) Tile queries;
  __shared__ __align__(16) Tile d_outs;
  const int top = blockIdx.x * tile;
  fetch(queries, pass.k, top);
  fetch(d_outs, pass.v, top);
  __syncthreads();
  const Factor keys = strip_of(queries), values = strip_of(d_outs);

  Sums d_keys = {}, d_values = {};
  for (int first = top; first < pass.length; first += tile) {
    __syncthreads();
    fetch(queries, pass.q, first);
    fetch(d_outs, pass.d_out, first);
    __syncthreads();

    Sums table = dot_products(keys, queries), d_table = dot_products(values, d_outs);
    for (int n = 0; n < 8; ++n) {
      for (int e = 0; e < 4; ++e) {
        const int j = top + row_of(e), i = first + column_of(n, e);
        const float p = __expf(pass.scale * table.at[n][e] - pass.log_sums[i]);
        table.at[n][e] = j > i ? 0.0f : p;
        d_table.at[n][e] = pass.scale * table.at[n][e] * (d_table.at[n][e] - pass.means[i]);
      }
    }
    add_mixtures(d_values, rounded(table), d_outs);
    add_mixtures(d_keys, rounded(d_table), queries);
  }
  store(d_k, top, d_keys);
  store(d_v, top, d_values);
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
