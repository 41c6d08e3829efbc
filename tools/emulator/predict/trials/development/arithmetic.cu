// Kernels that compute much more than they read, some with lanes that go different ways.
#include <mma.h>

#include "../trial.cuh"

namespace wmma = nvcuda::wmma;

__global__ void logistic_map_float(float* values, int steps) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = values[i];
  for (int step = 0; step < steps; ++step) x = 3.7f * x * (1 - x);
  values[i] = x;
}

__global__ void integrate_double(double* out, int steps) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  double x = 1 + i * 1e-9, v = 0;
  for (int step = 0; step < steps; ++step) {
    v -= x * 0.01;
    x += v * 0.01;
  }
  out[i] = x;
}

__global__ void hash_integers(unsigned* out, int steps) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned x = i + 1;
  for (int step = 0; step < steps; ++step) {
    x ^= x << 13;
    x ^= x >> 17;
    x ^= x << 5;
  }
  out[i] = x;
}

__global__ void count_divisors(int* out, int most) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  int count = 0;
  for (int divisor = 1; divisor <= most; ++divisor) count += i % divisor == 0;
  out[i] = count;
}

__global__ void fourier_series(float* out, int terms) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int k = 1; k <= terms; ++k) sum += sinf(k * (i * 1e-6f)) / k;
  out[i] = sum;
}

__global__ void fast_exponentials(float* values, int steps) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = values[i];
  for (int step = 0; step < steps; ++step) x = __expf(-x) * __cosf(x);
  values[i] = x;
}

__global__ void gravity(float4* forces, const float4* bodies, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float4 me = bodies[i];
  float4 force = {0, 0, 0, 0};
  for (int j = 0; j < n; ++j) {
    const float4 other = bodies[j];
    const float dx = other.x - me.x, dy = other.y - me.y, dz = other.z - me.z;
    const float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + 1e-3f);
    const float pull = other.w * inverse * inverse * inverse;
    force.x += pull * dx;
    force.y += pull * dy;
    force.z += pull * dz;
  }
  forces[i] = force;
}

// A block computes 128 × 128 results, and a thread 8 × 8 of them.
__global__ void matmul_in_registers(float* c, const float* a, const float* b, int n) {
  __shared__ float a_tile[8][128], b_tile[8][128];
  const int top = blockIdx.y * 128, left = blockIdx.x * 128;
  const int y = threadIdx.x / 16 * 8, x = threadIdx.x % 16 * 8;
  float sums[8][8] = {};
  for (int first = 0; first < n; first += 8) {
    for (int i = threadIdx.x; i < 1024; i += 256) {
      a_tile[i % 8][i / 8] = a[(top + i / 8) * n + first + i % 8];
      b_tile[i / 128][i % 128] = b[(first + i / 128) * n + left + i % 128];
    }
    __syncthreads();
    for (int k = 0; k < 8; ++k) {
      for (int i = 0; i < 8; ++i) {
        for (int j = 0; j < 8; ++j) sums[i][j] += a_tile[k][y + i] * b_tile[k][x + j];
      }
    }
    __syncthreads();
  }
  for (int i = 0; i < 8; ++i) {
    for (int j = 0; j < 8; ++j) c[(top + y + i) * n + left + x + j] = sums[i][j];
  }
}

using TileA = wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major>;
using TileB = wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major>;
using Sums = wmma::fragment<wmma::accumulator, 16, 16, 16, float>;

__global__ void wmma_from_global(float* c, const half* a, const half* b, int n) {
  const int top = (blockIdx.y * blockDim.y + threadIdx.y) * 16, left = blockIdx.x * 16;
  TileA a_tile;
  TileB b_tile;
  Sums sums;
  wmma::fill_fragment(sums, 0);
  for (int k = 0; k < n; k += 16) {
    wmma::load_matrix_sync(a_tile, &a[top * n + k], n);
    wmma::load_matrix_sync(b_tile, &b[k * n + left], n);
    wmma::mma_sync(sums, a_tile, b_tile, sums);
  }
  wmma::store_matrix_sync(&c[top * n + left], sums, n, wmma::mem_row_major);
}

__global__ void wmma_repeated(float* c, const half* a, const half* b, int steps) {
  TileA a_tile;
  TileB b_tile;
  Sums sums;
  wmma::fill_fragment(sums, 0);
  wmma::load_matrix_sync(a_tile, a, 16);
  wmma::load_matrix_sync(b_tile, b, 16);
  for (int step = 0; step < steps; ++step) wmma::mma_sync(sums, a_tile, b_tile, sums);
  wmma::store_matrix_sync(&c[(blockIdx.x * blockDim.y + threadIdx.y) * 256], sums, 16,
                          wmma::mem_row_major);
}

__global__ void mandelbrot(int* out, int side, int most) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  const float cr = 3.0f * x / side - 2, ci = 3.0f * y / side - 1.5f;
  float zr = 0, zi = 0;
  int step = 0;
  for (; step < most && zr * zr + zi * zi < 4; ++step) {
    const float next = zr * zr - zi * zi + cr;
    zi = 2 * zr * zi + ci;
    zr = next;
  }
  out[y * side + x] = step;
}

__global__ void four_branches(float* values, int steps) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = values[i];
  if (i % 4 == 0) {
    for (int step = 0; step < steps; ++step) x = x * 0.5f + 1;
  } else if (i % 4 == 1) {
    for (int step = 0; step < steps; ++step) x = x * x - 0.5f;
  } else if (i % 4 == 2) {
    for (int step = 0; step < steps; ++step) x = 1 - x * x;
  } else {
    for (int step = 0; step < steps; ++step) x = x * -0.9f + 0.1f;
  }
  values[i] = x;
}

__global__ void collatz(int* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  int steps = 0;
  for (uint64_t x = i + 1; x != 1; ++steps) x = x % 2 == 0 ? x / 2 : 3 * x + 1;
  out[i] = steps;
}

int main() {
  constexpr int n = 1 << 22, blocks = n / 256, side = 2048, bodies = 1 << 16;
  float *a = filled<float>(n), *b = filled<float>(n), *out = filled<float>(4 * n);
  const half* halves = filled<half>(2 * n);
  int* counts = filled<int>(4 * n);

  trial("logistic_map_float", [&] { logistic_map_float<<<blocks, 256>>>(out, 500); });
  trial("integrate_double", [&] { integrate_double<<<blocks, 256>>>((double*)out, 500); });
  trial("hash_integers", [&] { hash_integers<<<blocks, 256>>>((unsigned*)counts, 200); });
  trial("count_divisors", [&] { count_divisors<<<blocks, 256>>>(counts, 100); });
  trial("fourier_series", [&] { fourier_series<<<blocks, 256>>>(out, 50); });
  trial("fast_exponentials", [&] { fast_exponentials<<<blocks, 256>>>(b, 100); });
  trial("gravity", [&] { gravity<<<bodies / 128, 128>>>((float4*)out, (float4*)a, 4096); });
  trial("matmul_in_registers",
        [&] { matmul_in_registers<<<dim3(16, 16), 256>>>(out, a, a, side); });
  trial("wmma_from_global",
        [&] { wmma_from_global<<<dim3(128, 32), dim3(32, 4)>>>(out, halves, halves + n, side); });
  trial("wmma_repeated", [&] { wmma_repeated<<<8192, dim3(32, 4)>>>(out, halves, halves, 500); });
  trial("mandelbrot", [&] { mandelbrot<<<dim3(256, 256), dim3(16, 16)>>>(counts, 4096, 256); });
  trial("four_branches", [&] { four_branches<<<blocks, 256>>>(a, 400); });
  trial("collatz", [&] { collatz<<<blocks, 256>>>(counts); });
}
