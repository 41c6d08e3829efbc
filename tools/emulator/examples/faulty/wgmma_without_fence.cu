// The sums are scaled between two wgmmas, and no fence follows that.
// advice: wgmma.fence
#include "../arrays.cuh"
#include "../hopper.cuh"

__global__ void square(float* out) {
  __shared__ ZeroTile tile;
  tile.clear();
  const uint64_t factor = descriptor_of(&tile);
  float sums[4] = {};
  WGMMA_FENCE();
  for (int turn = 0; turn < 2; ++turn) {
    WGMMA(sums, factor, factor);  // <- missing-fence
    WGMMA_COMMIT();
    WGMMA_WAIT(0);
    for (float& sum : sums) sum *= 0.5f;  // <- missing-fence
  }
  out[threadIdx.x] = sums[0];
}

int main() {
  square<<<1, 128>>>(zeros_on_device<float>(256));
  return cudaDeviceSynchronize() != cudaSuccess;
}
