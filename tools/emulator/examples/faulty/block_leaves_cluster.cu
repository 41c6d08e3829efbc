// No barrier keeps a block alive while its neighbour reads its shared memory.
#include <cooperative_groups.h>

__global__ void __cluster_dims__(2, 1, 1) swap_with_neighbour(int* out) {
  const auto cluster = cooperative_groups::this_cluster();
  __shared__ int value;
  value = blockIdx.x;
  cluster.sync();
  const int* theirs = cluster.map_shared_rank(&value, 1 - cluster.block_rank());
  out[blockIdx.x] = *theirs;  // <- use-after-free
}

int main() {
  int* out;
  cudaMalloc(&out, 2 * sizeof(int));
  swap_with_neighbour<<<2, 1>>>(out);
  return cudaDeviceSynchronize() != cudaSuccess;
}
// advice: before any block leaves
