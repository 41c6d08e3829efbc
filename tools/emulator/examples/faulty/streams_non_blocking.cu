// cudaMemcpy waits for ordinary streams, and not for one that was created as non-blocking.
// advice: non-blocking
__global__ void fill(float* data) {
  data[threadIdx.x] = 1;  // <- stream-race
}

int main() {
  float *data, host[64];
  cudaMalloc(&data, sizeof host);
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  fill<<<1, 64, 0, stream>>>(data);
  cudaMemcpy(host, data, sizeof host, cudaMemcpyDeviceToHost);  // <- stream-race
  return cudaDeviceSynchronize() != cudaSuccess;
}
