// CUB's device-wide calls return at once, like a launch.
#include <cub/device/device_reduce.cuh>

int main() {
  int *in, *sum;
  cudaMalloc(&in, 100 * sizeof(int));
  cudaMemset(in, 0, 100 * sizeof(int));
  cudaMallocManaged(&sum, sizeof(int));
  void* storage = nullptr;
  size_t bytes = 0;
  cub::DeviceReduce::Sum(storage, bytes, in, sum, 100);
  cudaMalloc(&storage, bytes);
  cub::DeviceReduce::Sum(storage, bytes, in, sum, 100);  // <- missing-synchronize
  return *sum;                                           // <- missing-synchronize
}
