// Each block moves its part of a large array onto the next block's, which has yet to be read.
// advice: Blocks run in any order
__global__ void shift(int* data) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int value = data[i];     // <- race
  data[i + blockDim.x] = value;  // <- race
}

int main() {
  const size_t bytes = 128 << 20;
  int* data;
  cudaMalloc(&data, bytes);
  cudaMemset(data, 0, 4096);
  shift<<<2, 64>>>(data);
  return cudaDeviceSynchronize() != cudaSuccess;
}
