// A block reads its neighbour's shared memory, and only its own threads have met.
#include <cooperative_groups.h>

__global__ void __cluster_dims__(2, 1, 1) swap_with_neighbour(int* out) {
  const auto cluster = cooperative_groups::this_cluster();
  __shared__ int value;
  value = 0;
  cluster.sync();
  value = blockIdx.x;  // <- race
  __syncthreads();
  out[blockIdx.x] = *cluster.map_shared_rank(&value, 1 - cluster.block_rank());  // <- race
  cluster.sync();
}

int main() {
  int* out;
  cudaMalloc(&out, 2 * sizeof(int));
  swap_with_neighbour<<<2, 1>>>(out);
  return cudaDeviceSynchronize() != cudaSuccess;
}
