// The host reads a copy's destination without waiting for the stream.
// advice: cudaStreamSynchronize
#include <cstdio>

int main() {
  constexpr size_t bytes = 64 * sizeof(float);
  float *host, *data;
  cudaMallocHost(&host, bytes);
  cudaMalloc(&data, bytes);
  cudaMemset(data, 0, bytes);
  cudaMemcpyAsync(host, data, bytes, cudaMemcpyDeviceToHost);  // <- missing-synchronize
  printf("%g\n", host[0]);                                     // <- missing-synchronize
  return cudaDeviceSynchronize() != cudaSuccess;
}
