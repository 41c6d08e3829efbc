// Kernels that leave most of the GPU waiting: too few warps, a last wave, or next to no work.
#include "../trial.cuh"

__device__ void scale_all(float* out, const float* in, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    out[i] = 2 * in[i];
  }
}

__global__ void scale_in_one_block(float* out, const float* in, int n) { scale_all(out, in, n); }
__global__ void scale_with_few_warps(float* out, const float* in, int n) { scale_all(out, in, n); }
__global__ void scale_in_tiny_blocks(float* out, const float* in, int n) { scale_all(out, in, n); }
__global__ void scale_a_thousand(float* out, const float* in, int n) { scale_all(out, in, n); }
__global__ void scale_a_million(float* out, const float* in, int n) { scale_all(out, in, n); }

__global__ void sum_in_one_thread(float* total, const float* in, int n) {
  float sum = 0;
  for (int i = 0; i < n; ++i) sum += in[i];
  *total = sum;
}

__global__ void column_sums(float* out, const float* in, int rows, int width) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int row = 0; row < rows; ++row) sum += in[row * width + column];
  out[column] = sum;
}

__global__ void follow_links(int* out, const int* next, int steps) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  int at = i;
  for (int step = 0; step < steps; ++step) at = next[at];
  out[i] = at;
}

// Its launch asks for so much shared memory that few blocks fit in an SM.
__global__ void reverse_with_large_tile(float* out, const float* in) {
  extern __shared__ float tile[];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  tile[threadIdx.x] = in[i];
  __syncthreads();
  out[i] = tile[blockDim.x - 1 - threadIdx.x];
}

__device__ void iterate(float* values, int steps) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = values[i];
  for (int step = 0; step < steps; ++step) x = x * x - 0.5f;
  values[i] = x;
}

__global__ void chain_in_one_warp(float* values, int steps) { iterate(values, steps); }
__global__ void one_block_too_many(float* values, int steps) { iterate(values, steps); }

int main() {
  constexpr int n = 1 << 25, links = 1 << 22;
  float *in = filled<float>(n), *out = filled<float>(n);
  const int* next = random_ints(links, links);
  int* ends = filled<int>(1024);

  trial("scale_in_one_block", [&] { scale_in_one_block<<<1, 256>>>(out, in, 1 << 19); });
  trial("scale_with_few_warps", [&] { scale_with_few_warps<<<128, 128>>>(out, in, n); });
  trial("scale_in_tiny_blocks", [&] { scale_in_tiny_blocks<<<n / 32, 32>>>(out, in, n); });
  trial("scale_a_thousand", [&] { scale_a_thousand<<<4, 256>>>(out, in, 1000); });
  trial("scale_a_million", [&] { scale_a_million<<<4096, 256>>>(out, in, 1 << 20); });
  trial("sum_in_one_thread", [&] { sum_in_one_thread<<<1, 1>>>(out, in, 1 << 17); });
  trial("column_sums", [&] { column_sums<<<32, 128>>>(out, in, n / 4096, 4096); });
  trial("follow_links", [&] { follow_links<<<32, 32>>>(ends, next, 1000); });
  trial("reverse_with_large_tile",
        [&] { reverse_with_large_tile<<<n / 64, 64, 48 * 1024>>>(out, in); });
  trial("chain_in_one_warp", [&] { chain_in_one_warp<<<1, 32>>>(out, 100000); });
  trial("one_block_too_many", [&] { one_block_too_many<<<133, 1024>>>(out, 10000); });
}
