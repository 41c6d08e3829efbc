// Each thread waits for its own copy, and then reads that of another.
// advice: Put __syncthreads() after it
#include "../arrays.cuh"
#include "../hopper.cuh"

__global__ void reverse(float* data) {
  __shared__ float tile[64];
  COPY_ASYNC(&tile[threadIdx.x], &data[threadIdx.x]);  // <- missing-wait
  __syncthreads();
  asm volatile("cp.async.wait_all;" ::: "memory");
  __syncwarp();
  if (threadIdx.x % 32 == 0) data[64 + threadIdx.x] = tile[63 - threadIdx.x];  // <- missing-wait
}

int main() {
  reverse<<<1, 64>>>(zeros_on_device<float>(256));
  return cudaDeviceSynchronize() != cudaSuccess;
}
