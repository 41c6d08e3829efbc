// The first phase has parity 0. This wait passes before the bytes have come, or else never.
// hangs a GPU
// advice: parity
#include "../arrays.cuh"
#include "../hopper.cuh"

__global__ void twice(float* data) {
  __shared__ __align__(16) float tile[32];
  __shared__ uint64_t full;
  if (threadIdx.x == 0) {
    MBARRIER_INIT(full, 1);
    MBARRIER_EXPECT(full, sizeof tile);
    BULK_LOAD(tile, data, sizeof tile, full);
  }
  __syncthreads();
  MBARRIER_WAIT(full, 1);  // <- barrier
  data[32 + threadIdx.x] = 2 * tile[threadIdx.x];
}

int main() {
  twice<<<1, 32>>>(zeros_on_device<float>(256));
  return cudaDeviceSynchronize() != cudaSuccess;
}
