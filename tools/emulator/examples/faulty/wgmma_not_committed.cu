// A wait covers groups, and the wgmma is in none.
// advice: wgmma.commit_group
#include "../arrays.cuh"
#include "../hopper.cuh"

__global__ void square(float* out) {
  __shared__ ZeroTile tile;
  tile.clear();
  const uint64_t factor = descriptor_of(&tile);
  float sums[4] = {};
  WGMMA_FENCE();
  WGMMA(sums, factor, factor);  // <- missing-wait
  WGMMA_WAIT(0);
  for (const float& sum : sums) out[threadIdx.x] += sum;  // <- missing-wait
}

int main() {
  square<<<1, 128>>>(zeros_on_device<float>(256));
  return cudaDeviceSynchronize() != cudaSuccess;
}
