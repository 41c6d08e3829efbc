// The next tile is stored while the wgmma may still be reading the last.
// advice: Its tiles must stay as they are
#include "../arrays.cuh"
#include "../hopper.cuh"

__global__ void square(float* out) {
  __shared__ ZeroTile tile;
  tile.clear();
  const uint64_t factor = descriptor_of(&tile);
  float sums[4] = {};
  WGMMA_FENCE();
  WGMMA(sums, factor, factor);  // <- missing-wait
  WGMMA_COMMIT();
  __syncthreads();
  tile.chunks[0][threadIdx.x].x = 1;  // <- missing-wait
  __syncthreads();
  WGMMA_WAIT(0);
  out[threadIdx.x] = sums[0];
}

int main() {
  square<<<1, 128>>>(zeros_on_device<float>(256));
  return cudaDeviceSynchronize() != cudaSuccess;
}
