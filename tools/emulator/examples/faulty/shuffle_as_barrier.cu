// A shuffle stands where __syncwarp() belongs. It orders no accesses to memory.
__global__ void mirror(int* data) {
  __shared__ int staged[32];
  staged[threadIdx.x] = data[threadIdx.x];  // <- race
  const int first = __shfl_sync(~0u, data[threadIdx.x], 0);
  data[threadIdx.x] = staged[31 - threadIdx.x] - first;  // <- race
}

int main() {
  int* data;
  cudaMalloc(&data, 32 * sizeof(int));
  cudaMemset(data, 0, 32 * sizeof(int));
  mirror<<<1, 32>>>(data);
  return cudaDeviceSynchronize() != cudaSuccess;
}
// advice: orders no accesses to memory
