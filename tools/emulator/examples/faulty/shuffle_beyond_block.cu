// The block has 20 threads, so the first round takes values from lanes that do not exist.
__global__ void smallest(float* data) {
  float value = data[threadIdx.x] + 5;
  for (int offset = 16; offset > 0; offset /= 2) {
    value = fminf(value, __shfl_down_sync(~0u, value, offset));  // <- shuffle
  }
  if (threadIdx.x == 0) data[20] = value;
}

int main() {
  float* data;
  cudaMalloc(&data, 21 * sizeof(float));
  cudaMemset(data, 0, 21 * sizeof(float));
  smallest<<<1, 20>>>(data);
  return cudaDeviceSynchronize() != cudaSuccess;
}
// advice: Launch whole warps
