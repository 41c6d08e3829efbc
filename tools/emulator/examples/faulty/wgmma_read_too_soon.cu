// wait_group 1 leaves the newest group in flight, which here is the only one.
// advice: the last one needs a 0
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
  WGMMA_WAIT(1);
  for (const float& sum : sums) out[threadIdx.x] += sum;  // <- missing-wait
  WGMMA_WAIT(0);
}

int main() {
  square<<<1, 128>>>(zeros_on_device<float>(256));
  return cudaDeviceSynchronize() != cudaSuccess;
}
