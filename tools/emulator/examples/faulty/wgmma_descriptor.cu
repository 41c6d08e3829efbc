// The descriptor is moved by 7 units of 16 bytes, to the last 8 halves of a row.
// advice: units of 16 bytes
#include "../arrays.cuh"
#include "../hopper.cuh"

__global__ void square(float* out) {
  __shared__ ZeroTile tiles[2];
  for (ZeroTile& tile : tiles) tile.clear();
  const uint64_t factor = descriptor_of(tiles);
  float sums[4] = {};
  WGMMA_FENCE();
  WGMMA(sums, factor + 7, factor);  // <- misaligned
  WGMMA_COMMIT();
  WGMMA_WAIT(0);
  out[threadIdx.x] = sums[0];
}

int main() {
  square<<<1, 128>>>(zeros_on_device<float>(256));
  return cudaDeviceSynchronize() != cudaSuccess;
}
