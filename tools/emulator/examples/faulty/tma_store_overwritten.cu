// Only thread 0 waits until TMA has read the tile. The others go on to fill it again.
// advice: Only the thread that ordered
#include "../arrays.cuh"
#include "../hopper.cuh"

__global__ void count(float* out) {
  __shared__ __align__(16) float tile[32];
  for (int turn = 0; turn < 2; ++turn) {
    tile[threadIdx.x] = 32 * turn + threadIdx.x;  // <- missing-wait
    PROXY_FENCE();
    __syncthreads();
    if (threadIdx.x == 0) BULK_STORE(out + 32 * turn, tile, sizeof tile);  // <- missing-wait
    __syncthreads();
    if (threadIdx.x == 0) BULK_WAIT();
  }
}

int main() {
  count<<<1, 32>>>(zeros_on_device<float>(256));
  return cudaDeviceSynchronize() != cudaSuccess;
}
