// volatile does not stand in for __syncthreads().
__global__ void swap_halves(int* data) {
  __shared__ volatile int staged[64];
  staged[threadIdx.x] = 0;
  __syncthreads();
  staged[threadIdx.x] = data[threadIdx.x] + 1;   // <- race
  data[threadIdx.x] = staged[threadIdx.x ^ 32];  // <- race
}

int main() {
  int* data;
  cudaMalloc(&data, 64 * sizeof(int));
  cudaMemset(data, 0, 64 * sizeof(int));
  swap_halves<<<1, 64>>>(data);
  return cudaDeviceSynchronize() != cudaSuccess;
}
// advice: Put __syncthreads()
