// A barrier stands where cg::wait belongs. It does not wait for copies.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>

__global__ void mirror(int* out, const int* in) {
  const auto block = cooperative_groups::this_thread_block();
  __shared__ int staged[64];
  cooperative_groups::memcpy_async(block, staged, in, sizeof staged);  // <- missing-wait
  block.sync();
  out[threadIdx.x] = staged[63 - threadIdx.x];  // <- missing-wait
}

int main() {
  int* data;
  cudaMalloc(&data, 128 * sizeof(int));
  cudaMemset(data, 0, 128 * sizeof(int));
  mirror<<<1, 64>>>(data + 64, data);
  return cudaDeviceSynchronize() != cudaSuccess;
}
// advice: cg::wait(group)
