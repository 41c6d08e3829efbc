// The output has room for one element less than the scan is told to write.
#include <cub/device/device_scan.cuh>

int main() {
  int *in, *out;
  cudaMalloc(&in, 100 * sizeof(int));
  cudaMemset(in, 0, 100 * sizeof(int));
  cudaMalloc(&out, 99 * sizeof(int));
  void* storage = nullptr;
  size_t bytes = 0;
  cub::DeviceScan::ExclusiveSum(storage, bytes, in, out, 100);
  cudaMalloc(&storage, bytes);
  cub::DeviceScan::ExclusiveSum(storage, bytes, in, out, 100);  // <- out-of-bounds
  return cudaDeviceSynchronize() != cudaSuccess;
}
