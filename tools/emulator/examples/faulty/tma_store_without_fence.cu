// TMA need not see ordinary stores to shared memory, even after a barrier.
// advice: fence.proxy.async
#include "../arrays.cuh"
#include "../hopper.cuh"

__global__ void count(float* out) {
  __shared__ __align__(16) float tile[32];
  tile[threadIdx.x] = threadIdx.x;  // <- missing-fence
  __syncthreads();
  if (threadIdx.x != 0) return;
  BULK_STORE(out, tile, sizeof tile);  // <- missing-fence
  BULK_WAIT();
}

int main() {
  count<<<1, 32>>>(zeros_on_device<float>(256));
  return cudaDeviceSynchronize() != cudaSuccess;
}
