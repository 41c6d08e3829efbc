// The mbarrier before the tile pushes it off a multiple of 128 bytes.
// advice: alignas(128)
#include "../arrays.cuh"
#include "../hopper.cuh"

struct alignas(128) Shared {
  uint64_t full;
  uint4 tile[8][8];
};

__global__ void load(const __grid_constant__ CUtensorMap map) {
  __shared__ Shared shared;
  MBARRIER_INIT(shared.full, 1);
  MBARRIER_EXPECT(shared.full, sizeof shared.tile);
  LOAD_BOX(shared.tile, map, 0, 0, shared.full);  // <- misaligned
  MBARRIER_WAIT(shared.full, 0);
}

int main() {
  load<<<1, 1>>>(map_of(zeros_on_device<uint16_t>(8 * 64), 8, 64, 8));
  return cudaDeviceSynchronize() != cudaSuccess;
}
