// wgmma is an instruction of four warps, and only one comes to it.
// hangs a GPU
// advice: all 128 threads
#include "../arrays.cuh"
#include "../hopper.cuh"

__global__ void square(float* out) {
  __shared__ ZeroTile tile;
  tile.clear();
  const uint64_t factor = descriptor_of(&tile);
  float sums[4] = {};
  if (threadIdx.x >= 32) return;
  WGMMA_FENCE();  // <- collective
  WGMMA(sums, factor, factor);
  WGMMA_COMMIT();
  WGMMA_WAIT(0);
  out[threadIdx.x] = sums[0];
}

int main() {
  square<<<1, 128>>>(zeros_on_device<float>(256));
  return cudaDeviceSynchronize() != cudaSuccess;
}
