// Each warp meets only itself at its barrier, and then reads what the other wrote.
// advice: orders only the threads that it counts
#include "../arrays.cuh"

__global__ void reverse(float* data) {
  __shared__ float copy[64];
  copy[threadIdx.x] = data[threadIdx.x];  // <- race
  asm volatile("bar.sync %0, 32;" ::"r"(1 + threadIdx.x / 32) : "memory");
  data[threadIdx.x] = copy[63 - threadIdx.x];  // <- race
}

int main() {
  reverse<<<1, 64>>>(zeros_on_device<float>(256));
  return cudaDeviceSynchronize() != cudaSuccess;
}
