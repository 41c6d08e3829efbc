// The input is copied in one stream, and used in another that does not wait for it.
__global__ void twice(float* out, const float* in) {
  out[threadIdx.x] = 2 * in[threadIdx.x];  // <- stream-race
}

int main() {
  constexpr size_t bytes = 64 * sizeof(float);
  float *host, *in, *out;
  cudaMallocHost(&host, bytes);
  cudaMalloc(&in, bytes);
  cudaMalloc(&out, bytes);
  for (int i = 0; i < 64; ++i) host[i] = i;
  cudaStream_t copying, computing;
  cudaStreamCreate(&copying);
  cudaStreamCreate(&computing);
  cudaMemcpyAsync(in, host, bytes, cudaMemcpyHostToDevice, copying);  // <- stream-race
  twice<<<1, 64, 0, computing>>>(out, in);
  return cudaDeviceSynchronize() != cudaSuccess;
}
