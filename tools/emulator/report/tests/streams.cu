// What browser.py profiles: two streams, at a size of which only a sample runs.
constexpr int n = 1 << 22;

__global__ void scale(float* out, const float* in) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = 2 * in[i] + 1;
}

__global__ void gather(float* out, const float* in) {
  __shared__ float tile[256];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  tile[threadIdx.x] = 3 * in[i % (n / 32) * 32];  // strided
  out[i] = tile[255 - threadIdx.x];               // with no barrier before it
}

int main() {
  float *host, *in[2], *out[2];
  cudaMallocHost(&host, n * sizeof(float));
  memset(host, 0, n * sizeof(float));
  for (int i = 0; i < 2; ++i) {
    cudaMalloc(&in[i], n * sizeof(float));
    cudaMalloc(&out[i], n * sizeof(float));
  }
  for (int i = 0; i < 2; ++i) {
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    cudaMemcpyAsync(in[i], host, n * sizeof(float), cudaMemcpyHostToDevice, stream);
    if (i == 0) scale<<<n / 256, 256, 0, stream>>>(out[i], in[i]);
    if (i == 1) gather<<<n / 256, 256, 0, stream>>>(out[i], in[i]);
  }
  return cudaDeviceSynchronize();
}
