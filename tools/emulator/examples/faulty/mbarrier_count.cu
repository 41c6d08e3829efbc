// The barrier is set up for the whole block, and only one thread arrives.
// hangs a GPU
// advice: The count given to init
#include "../arrays.cuh"
#include "../hopper.cuh"

__global__ void twice(float* data) {
  __shared__ __align__(16) float tile[32];
  __shared__ uint64_t full;
  if (threadIdx.x == 0) {
    MBARRIER_INIT(full, 32);
    MBARRIER_EXPECT(full, sizeof tile);
    BULK_LOAD(tile, data, sizeof tile, full);
  }
  __syncthreads();
  MBARRIER_WAIT(full, 0);  // <- barrier
  data[32 + threadIdx.x] = 2 * tile[threadIdx.x];
}

int main() {
  twice<<<1, 32>>>(zeros_on_device<float>(256));
  return cudaDeviceSynchronize() != cudaSuccess;
}
