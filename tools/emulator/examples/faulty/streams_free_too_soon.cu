// The buffer is freed in one stream while another may still be using it.
__global__ void fill(float* data) {
  data[threadIdx.x] = 1;  // <- stream-race
}

int main() {
  cudaStream_t first, second;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  float* data;
  cudaMallocAsync(&data, 64 * sizeof(float), first);
  cudaStreamSynchronize(first);  // so both streams may use it
  fill<<<1, 64, 0, first>>>(data);
  cudaFreeAsync(data, second);  // <- stream-race
  return cudaDeviceSynchronize() != cudaSuccess;
}
