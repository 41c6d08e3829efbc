// Kernels that multiply matrices on tensor cores.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

#include "../trial.cuh"

using namespace nvcuda::wmma;

// A matmul of halves: shared tiles of 128 by 32, and 64 by 64 to a warp. Bound by tensor cores.
__global__ void staged_half_matmul(float* c, const half* a, const half* b, int n) {
  __shared__ __align__(32) half left[128][40], right[128][40];
  const int row = threadIdx.x / 64 * 64, column = threadIdx.x / 32 % 2 * 64;
  fragment<accumulator, 16, 16, 16, float> sums[4][4];
  fragment<matrix_a, 16, 16, 16, half, row_major> x;
  fragment<matrix_b, 16, 16, 16, half, col_major> y[4];
#pragma unroll
  for (int i = 0; i < 16; ++i) fill_fragment(sums[i / 4][i % 4], 0);
  for (int k = 0; k < n; k += 32) {
    for (int pass = 0; pass < 4; ++pass) {
      const int r = pass * 32 + threadIdx.x / 4, q = threadIdx.x % 4 * 8;
      *(int4*)&left[r][q] = *(const int4*)&a[(blockIdx.y * 128 + r) * n + k + q];
      *(int4*)&right[r][q] = *(const int4*)&b[(blockIdx.x * 128 + r) * n + k + q];
    }
    __syncthreads();
    for (int q = 0; q < 32; q += 16) {
      for (int j = 0; j < 4; ++j) load_matrix_sync(y[j], &right[column + 16 * j][q], 40);
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        load_matrix_sync(x, &left[row + 16 * i][q], 40);
        for (int j = 0; j < 4; ++j) mma_sync(sums[i][j], x, y[j], sums[i][j]);
      }
    }
    __syncthreads();
  }
  c += (blockIdx.y * 128 + row) * n + blockIdx.x * 128 + column;
#pragma unroll
  for (int i = 0; i < 16; ++i)
    store_matrix_sync(c + i / 4 * 16 * n + i % 4 * 16, sums[i / 4][i % 4], n, mem_row_major);
}

// A first benchmark: a warp repeats one bf16 multiplication. Bound by tensor cores.
__global__ void repeat_bf16_tile(float* out, const __nv_bfloat16* in, int repeats) {
  fragment<matrix_a, 16, 16, 16, __nv_bfloat16, row_major> x;
  fragment<matrix_b, 16, 16, 16, __nv_bfloat16, col_major> y;
  fragment<accumulator, 16, 16, 16, float> sum;
  load_matrix_sync(x, in, 16);
  load_matrix_sync(y, in + 256, 16);
  fill_fragment(sum, 0);
  for (int i = 0; i < repeats; ++i) mma_sync(sum, x, y, sum);
  store_matrix_sync(out + (blockIdx.x * blockDim.x + threadIdx.x) / 32 * 256, sum, 16,
                    mem_row_major);
}

// A warp keeps its rows and sums their matmuls with a bank of filters. Bound by tensor cores.
__global__ void half_filter_bank(half* out, const half* in, const half* filters, int count) {
  const int base = (blockIdx.x * blockDim.x + threadIdx.x) / 32 * 2048;
  fragment<matrix_a, 16, 16, 16, half, row_major> x[8];
  fragment<matrix_b, 16, 16, 16, half, col_major> y;
  fragment<accumulator, 16, 16, 16, half> sums[8];
  for (int i = 0; i < 8; ++i) {
    load_matrix_sync(x[i], in + base + 256 * i, 16);
    fill_fragment(sums[i], __float2half(0));
  }
  for (int k = 0; k < count; ++k) {
    load_matrix_sync(y, filters + 256 * k, 16);
    for (int i = 0; i < 8; ++i) mma_sync(sums[i], x[i], y, sums[i]);
  }
  for (int i = 0; i < 8; ++i) store_matrix_sync(out + base + 256 * i, sums[i], 16, mem_row_major);
}

// A warp finds the best int8 dot products of 64 queries with all keys. Bound by tensor cores.
__global__ void best_int8_scores(int* out, const int* queries, const int2* keys, int tiles) {
  const int t = blockIdx.x * blockDim.x + threadIdx.x;
  int q[16], best = 0;
  for (int i = 0; i < 16; ++i) q[i] = queries[t * 16 + i];
  for (int tile = 0; tile < tiles; ++tile) {
    const int2 key = keys[tile * 32 + threadIdx.x % 32];
    for (int i = 0; i < 16; i += 4) {
      int s[4] = {};
      asm volatile(
          "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
          "{%0,%1,%2,%3};"
          : "+r"(s[0]), "+r"(s[1]), "+r"(s[2]), "+r"(s[3])
          : "r"(q[i]), "r"(q[i + 1]), "r"(q[i + 2]), "r"(q[i + 3]), "r"(key.x), "r"(key.y));
      best = max(best, max(max(s[0], s[1]), max(s[2], s[3])));
    }
  }
  out[t] = best;
}

// A matmul of doubles from global memory, 32 by 32 to a warp. Bound by tensor cores.
__global__ void double_tile_matmul(double* c, const double* a, const double* b, int n) {
  const int row = (blockIdx.y * 4 + threadIdx.x / 32) * 32, column = blockIdx.x * 32;
  fragment<matrix_a, 8, 8, 4, double, row_major> x[4];
  fragment<matrix_b, 8, 8, 4, double, row_major> y[4];
  fragment<accumulator, 8, 8, 4, double> sums[16];
  for (int i = 0; i < 16; ++i) fill_fragment(sums[i], 0);
  for (int k = 0; k < n; k += 4) {
    for (int i = 0; i < 4; ++i) {
      load_matrix_sync(x[i], a + (row + 8 * i) * n + k, n);
      load_matrix_sync(y[i], b + k * n + column + 8 * i, n);
    }
#pragma unroll
    for (int i = 0; i < 16; ++i) mma_sync(sums[i], x[i / 4], y[i % 4], sums[i]);
  }
#pragma unroll
  for (int i = 0; i < 16; ++i)
    store_matrix_sync(c + (row + i / 4 * 8) * n + column + i % 4 * 8, sums[i], n, mem_row_major);
}

int main() {
  constexpr int n = 3072, m = 1536;
  half *a = filled<half>(n * n), *b = filled<half>(n * n), *halves = filled<half>(n * n);
  auto* c = filled<float>(n * n);
  auto* tiles = filled<__nv_bfloat16>(512);
  int *queries = filled<int>(16 << 17), *scores = filled<int>(1 << 17);
  auto* keys = filled<int2>(512 * 32);
  double *x = filled<double>(m * m), *y = filled<double>(m * m), *z = filled<double>(m * m);
  trial("staged_half_matmul",
        [&] { staged_half_matmul<<<dim3(n / 128, n / 128), 128>>>(c, a, b, n); });
  trial("repeat_bf16_tile", [&] { repeat_bf16_tile<<<1024, 256>>>(c, tiles, 2000); });
  trial("half_filter_bank", [&] { half_filter_bank<<<1024, 128>>>(halves, a, b, 192); });
  trial("best_int8_scores", [&] { best_int8_scores<<<1024, 128>>>(scores, queries, keys, 512); });
  trial("double_tile_matmul",
        [&] { double_tile_matmul<<<dim3(m / 32, m / 128), 128>>>(z, x, y, m); });
}
