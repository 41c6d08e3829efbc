// The blocks meet at the grid's barrier, but the launch does not promise that they all run at once.
#include <cooperative_groups.h>

__global__ void two_steps(int* data) {
  data[blockIdx.x] = blockIdx.x;
  cooperative_groups::this_grid().sync();  // <- illegal-launch
  data[4 + blockIdx.x] = data[3 - blockIdx.x];
}

int main() {
  int* data;
  cudaMalloc(&data, 8 * sizeof(int));
  two_steps<<<4, 1>>>(data);
  return cudaDeviceSynchronize() != cudaSuccess;
}
// advice: cudaLaunchCooperativeKernel
