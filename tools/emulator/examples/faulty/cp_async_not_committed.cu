// wait_group waits for groups, and the copy is in none.
// advice: Commit the copies
#include "../arrays.cuh"
#include "../hopper.cuh"

__global__ void twice(float* data) {
  __shared__ float tile[32];
  COPY_ASYNC(&tile[threadIdx.x], &data[threadIdx.x]);  // <- missing-wait
  asm volatile("cp.async.wait_group 0;" ::: "memory");
  data[32 + threadIdx.x] = 2 * tile[threadIdx.x];  // <- missing-wait
}

int main() {
  twice<<<1, 32>>>(zeros_on_device<float>(256));
  return cudaDeviceSynchronize() != cudaSuccess;
}
