// A tile's reduction stands where its sync() belongs. It orders no accesses to memory.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

namespace cg = cooperative_groups;

__global__ void mirror(int* data) {
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  __shared__ int staged[32];
  staged[threadIdx.x] = data[threadIdx.x];  // <- race
  const int least = cg::reduce(warp, data[threadIdx.x], cg::less<int>());
  data[threadIdx.x] = staged[31 - threadIdx.x] - least;  // <- race
}

int main() {
  int* data;
  cudaMalloc(&data, 32 * sizeof(int));
  cudaMemset(data, 0, 32 * sizeof(int));
  mirror<<<1, 32>>>(data);
  return cudaDeviceSynchronize() != cudaSuccess;
}
// advice: orders no accesses to memory
