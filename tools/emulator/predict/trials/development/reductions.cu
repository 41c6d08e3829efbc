// Kernels in which threads combine their results: with atomics, barriers and shuffles.
#include "../trial.cuh"

__global__ void sum_by_atomics(float* total, const float* in) {
  atomicAdd(total, in[blockIdx.x * blockDim.x + threadIdx.x]);
}

__global__ void count_by_atomics(int* count, const int* in) {
  if (in[blockIdx.x * blockDim.x + threadIdx.x] < 128) atomicAdd(count, 1);
}

__global__ void histogram_global(int* bins, const int* in) {
  atomicAdd(&bins[in[blockIdx.x * blockDim.x + threadIdx.x]], 1);
}

__global__ void histogram_shared(int* bins, const int* in, int n) {
  __shared__ int own[256];
  own[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    atomicAdd(&own[in[i]], 1);
  }
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

__global__ void sum_by_shared_atomics(float* sums, const float* in) {
  __shared__ float sum;
  if (threadIdx.x == 0) sum = 0;
  __syncthreads();
  atomicAdd(&sum, in[blockIdx.x * blockDim.x + threadIdx.x]);
  __syncthreads();
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

__global__ void add_to_rows(float* table, const float* gradients, const int* ids) {
  atomicAdd(&table[ids[blockIdx.x] * blockDim.x + threadIdx.x],
            gradients[blockIdx.x * blockDim.x + threadIdx.x]);
}

__global__ void reduce_interleaved(float* sums, const float* in) {
  __shared__ float partial[256];
  partial[threadIdx.x] = in[blockIdx.x * blockDim.x + threadIdx.x];
  __syncthreads();
  for (int step = 1; step < blockDim.x; step *= 2) {
    if (threadIdx.x % (2 * step) == 0) partial[threadIdx.x] += partial[threadIdx.x + step];
    __syncthreads();
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}

__global__ void reduce_sequential(float* sums, const float* in) {
  __shared__ float partial[256];
  partial[threadIdx.x] = in[blockIdx.x * blockDim.x + threadIdx.x];
  __syncthreads();
  for (int step = blockDim.x / 2; step > 0; step /= 2) {
    if (threadIdx.x < step) partial[threadIdx.x] += partial[threadIdx.x + step];
    __syncthreads();
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}

__device__ float warp_sum(float value) {
  for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(0xffffffff, value, step);
  return value;
}

__global__ void reduce_by_shuffles(float* total, const float* in, int n) {
  float sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    sum += in[i];
  }
  sum = warp_sum(sum);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

__global__ void scan_in_block(float* out, const float* in) {
  __shared__ float sums[1024];
  const int t = threadIdx.x;
  sums[t] = in[blockIdx.x * 1024 + t];
  for (int step = 1; step < 1024; step *= 2) {
    __syncthreads();
    const float before = t >= step ? sums[t - step] : 0;
    __syncthreads();
    sums[t] += before;
  }
  out[blockIdx.x * 1024 + t] = sums[t];
}

__global__ void softmax_by_warp(float* out, const float* in, int width) {
  const int first = (blockIdx.x * blockDim.y + threadIdx.y) * width;
  float sum = 0;
  for (int i = threadIdx.x; i < width; i += 32) sum += expf(in[first + i]);
  sum = warp_sum(sum);
  for (int i = threadIdx.x; i < width; i += 32) out[first + i] = expf(in[first + i]) / sum;
}

int main() {
  constexpr int n = 1 << 25, few = 1 << 20, values = 1 << 23;
  float *in = filled<float>(n), *out = filled<float>(n);
  int* bins = filled<int>(256);
  const int *bytes = random_ints(values, 256), *ids = random_ints(65536, 8192);

  trial("sum_by_atomics", [&] { sum_by_atomics<<<few / 256, 256>>>(out, in); });
  trial("count_by_atomics", [&] { count_by_atomics<<<values / 256, 256>>>(bins, bytes); });
  trial("histogram_global", [&] { histogram_global<<<values / 256, 256>>>(bins, bytes); });
  trial("histogram_shared", [&] { histogram_shared<<<1024, 256>>>(bins, bytes, values); });
  trial("sum_by_shared_atomics", [&] { sum_by_shared_atomics<<<4 * few / 256, 256>>>(out, in); });
  trial("add_to_rows", [&] { add_to_rows<<<65536, 256>>>(out, in, ids); });
  trial("reduce_interleaved", [&] { reduce_interleaved<<<n / 256, 256>>>(out, in); });
  trial("reduce_sequential", [&] { reduce_sequential<<<n / 256, 256>>>(out, in); });
  trial("reduce_by_shuffles", [&] { reduce_by_shuffles<<<1024, 256>>>(out, in, n); });
  trial("scan_in_block", [&] { scan_in_block<<<n / 1024, 1024>>>(out, in); });
  trial("softmax_by_warp", [&] { softmax_by_warp<<<n / 1024 / 4, dim3(32, 4)>>>(out, in, 1024); });
}
