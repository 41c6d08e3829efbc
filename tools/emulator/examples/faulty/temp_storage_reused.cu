// A second reduction overwrites the TempStorage while thread 0 may still be reading the first.
#include <cub/block/block_reduce.cuh>

__global__ void moments(int* out) {
  using Reduce = cub::BlockReduce<int, 64>;
  __shared__ Reduce::TempStorage storage;
  const int x = threadIdx.x;
  const int sum = Reduce(storage).Sum(x);          // <- race
  const int squares = Reduce(storage).Sum(x * x);  // <- race
  if (threadIdx.x == 0) *out = 64 * squares - sum * sum;
}

int main() {
  int* out;
  cudaMalloc(&out, sizeof(int));
  moments<<<1, 64>>>(out);
  return cudaDeviceSynchronize() != cudaSuccess;
}
// advice: __syncthreads()
