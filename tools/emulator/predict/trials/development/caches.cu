// Kernels that read the same bytes many times, from L2, L1 or shared memory.
#include "../trial.cuh"

__global__ void gather_from_l2(float* out, const float* table, const int* index, int mask) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < 8; ++k) sum += table[(index[i] + k * 77777) & mask];
  out[i] = sum;
}

// Every block multiplies the same matrix by a vector of its own.
__global__ void reread_matrix(float* out, const float* matrix, const float* vectors, int side) {
  const int column = threadIdx.x;
  float sum = 0;
  for (int k = 0; k < side; ++k) sum += vectors[blockIdx.x * side + k] * matrix[k * side + column];
  out[blockIdx.x * side + column] = sum;
}

__global__ void matmul_uncoalesced(float* c, const float* a, const float* b, int n) {
  const int row = blockIdx.x * 32 + threadIdx.x, column = blockIdx.y * 32 + threadIdx.y;
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}

__global__ void matmul_coalesced(float* c, const float* a, const float* b, int n) {
  const int row = blockIdx.y * 16 + threadIdx.y, column = blockIdx.x * 16 + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}

__global__ void matmul_tiled(float* c, const float* a, const float* b, int n) {
  __shared__ float a_tile[32][32], b_tile[32][32];
  const int x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.y * 32 + y, column = blockIdx.x * 32 + x;
  float sum = 0;
  for (int first = 0; first < n; first += 32) {
    a_tile[y][x] = a[row * n + first + x];
    b_tile[y][x] = b[(first + y) * n + column];
    __syncthreads();
    for (int k = 0; k < 32; ++k) sum += a_tile[y][k] * b_tile[k][x];
    __syncthreads();
  }
  c[row * n + column] = sum;
}

// c = a · transposed b, whose tile is read down a column: all 32 lanes in one bank.
__global__ void matmul_bank_conflicts(float* c, const float* a, const float* b, int n) {
  __shared__ float a_tile[32][32], b_tile[32][32];
  const int x = threadIdx.x, y = threadIdx.y;
  float sum = 0;
  for (int first = 0; first < n; first += 32) {
    a_tile[y][x] = a[(blockIdx.y * 32 + y) * n + first + x];
    b_tile[y][x] = b[(blockIdx.x * 32 + y) * n + first + x];
    __syncthreads();
    for (int k = 0; k < 32; ++k) sum += a_tile[y][k] * b_tile[x][k];
    __syncthreads();
  }
  c[(blockIdx.y * 32 + y) * n + blockIdx.x * 32 + x] = sum;
}

__global__ void blur_7x7(float* out, const float* in, int side) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < 3 || y < 3 || x >= side - 3 || y >= side - 3) return;
  float sum = 0;
  for (int dy = -3; dy <= 3; ++dy) {
    for (int dx = -3; dx <= 3; ++dx) sum += in[(y + dy) * side + x + dx];
  }
  out[y * side + x] = sum / 49;
}

__global__ void row_sums_by_thread(float* out, const float* in, int width) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int i = 0; i < width; ++i) sum += in[row * width + i];
  out[row] = sum;
}

template <int padding>
__device__ void transpose_tile(float* out, const float* in, int side) {
  __shared__ float tile[32][32 + padding];
  const int x = threadIdx.x, left = blockIdx.x * 32, top = blockIdx.y * 32;
  for (int y = threadIdx.y; y < 32; y += 8) tile[y][x] = in[(top + y) * side + left + x];
  __syncthreads();
  for (int y = threadIdx.y; y < 32; y += 8) out[(left + y) * side + top + x] = tile[x][y];
}

__global__ void transpose_unpadded(float* out, const float* in, int side) {
  transpose_tile<0>(out, in, side);
}

__global__ void transpose_padded(float* out, const float* in, int side) {
  transpose_tile<1>(out, in, side);
}

__global__ void shared_stride_4(float* out, const float* in, int rounds) {
  __shared__ float table[1024];
  for (int i = threadIdx.x; i < 1024; i += blockDim.x) table[i] = in[i];
  __syncthreads();
  float sum = 0;
  for (int round = 0; round < rounds; ++round) sum += table[(threadIdx.x * 4 + round) % 1024];
  out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

int main() {
  constexpr int side = 8192, picks = 1 << 22, table = 1 << 21;
  float *a = filled<float>(side * side), *b = filled<float>(2048 * 2048);
  float* out = filled<float>(side * side);
  const int* index = random_ints(picks, table);
  const dim3 square(32, 32), flat(32, 8), tiles(side / 32, side / 32);

  trial("gather_from_l2", [&] { gather_from_l2<<<picks / 256, 256>>>(out, a, index, table - 1); });
  trial("reread_matrix", [&] { reread_matrix<<<2048, 1024>>>(out, a, b, 1024); });
  trial("matmul_uncoalesced",
        [&] { matmul_uncoalesced<<<dim3(32, 32), square>>>(out, a, b, 1024); });
  trial("matmul_coalesced",
        [&] { matmul_coalesced<<<dim3(128, 128), dim3(16, 16)>>>(out, a, b, 2048); });
  trial("matmul_tiled", [&] { matmul_tiled<<<dim3(64, 64), square>>>(out, a, b, 2048); });
  trial("matmul_bank_conflicts",
        [&] { matmul_bank_conflicts<<<dim3(32, 32), square>>>(out, a, b, 1024); });
  trial("blur_7x7", [&] { blur_7x7<<<dim3(128, 512), flat>>>(out, a, 4096); });
  trial("row_sums_by_thread", [&] { row_sums_by_thread<<<512, 256>>>(out, a, 512); });
  trial("transpose_unpadded", [&] { transpose_unpadded<<<tiles, flat>>>(out, a, side); });
  trial("transpose_padded", [&] { transpose_padded<<<tiles, flat>>>(out, a, side); });
  trial("shared_stride_4", [&] { shared_stride_4<<<8192, 256>>>(out, a, 512); });
}
