// __syncthreads() waits for threads, and not for TMA.
// advice: Wait at the mbarrier
#include "../arrays.cuh"
#include "../hopper.cuh"

__global__ void twice(float* data) {
  __shared__ __align__(16) float tile[32];
  __shared__ uint64_t full;
  if (threadIdx.x == 0) {
    MBARRIER_INIT(full, 1);
    MBARRIER_EXPECT(full, sizeof tile);
    BULK_LOAD(tile, data, sizeof tile, full);  // <- missing-wait
  }
  __syncthreads();
  data[32 + threadIdx.x] = 2 * tile[threadIdx.x];  // <- missing-wait
}

int main() {
  twice<<<1, 32>>>(zeros_on_device<float>(256));
  return cudaDeviceSynchronize() != cudaSuccess;
}
