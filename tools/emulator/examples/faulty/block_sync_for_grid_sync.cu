// A cooperative launch lets all blocks meet, but here only the threads of each block do.
#include <cooperative_groups.h>

__global__ void two_steps(int* data) {
  data[blockIdx.x] = blockIdx.x;  // <- race
  cooperative_groups::this_thread_block().sync();
  if (blockIdx.x == 3) data[4] = data[0];  // <- race
}

int main() {
  int* data;
  cudaMalloc(&data, 5 * sizeof(int));
  cudaMemset(data, 0, 5 * sizeof(int));
  void* arguments[] = {&data};
  cudaLaunchCooperativeKernel(two_steps, 4, 1, arguments);
  return cudaDeviceSynchronize() != cudaSuccess;
}
