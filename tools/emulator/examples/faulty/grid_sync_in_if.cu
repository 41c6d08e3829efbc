// The last block has no work, and goes around the barrier at which the others wait for it.
#include <cooperative_groups.h>

__global__ void two_steps(int* data, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) {
    data[i] = i;
    cooperative_groups::this_grid().sync();  // <- barrier
    data[n + i] = data[n - 1 - i];
  }
}

int main() {
  int *data, n = 64;
  cudaMalloc(&data, 2 * n * sizeof(int));
  void* arguments[] = {&data, &n};
  cudaLaunchCooperativeKernel(two_steps, n / 32 + 1, 32, arguments);
  return cudaDeviceSynchronize() != cudaSuccess;
}
// advice: inside an if
// hangs a GPU
