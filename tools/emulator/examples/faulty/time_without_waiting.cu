// The host asks for a time before the GPU has come to the second event.
// advice: cudaEventSynchronize
__global__ void fill(float* data) { data[threadIdx.x] = 1; }

int main() {
  float *data, milliseconds;
  cudaMalloc(&data, 64 * sizeof(float));
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  cudaEventRecord(start);
  fill<<<1, 64>>>(data);
  cudaEventRecord(stop);
  cudaEventElapsedTime(&milliseconds, start, stop);  // <- missing-synchronize
  return cudaDeviceSynchronize() != cudaSuccess;
}
