// The host refills its pinned buffer while the copy of the last batch may still be reading it.
// advice: changes the input
int main() {
  constexpr size_t bytes = 64 * sizeof(float);
  float *host, *data;
  cudaMallocHost(&host, bytes);
  cudaMalloc(&data, 2 * bytes);
  for (int batch = 0; batch < 2; ++batch) {
    for (int i = 0; i < 64; ++i) host[i] = batch + i;  // <- missing-synchronize
    float* const to = data + 64 * batch;
    cudaMemcpyAsync(to, host, bytes, cudaMemcpyHostToDevice);  // <- missing-synchronize
  }
  return cudaDeviceSynchronize() != cudaSuccess;
}
