// The mask is right, but the sum still takes in lanes that it leaves out. It is only printed.
__global__ void total(int* data, int n) {
  const unsigned mask = __ballot_sync(~0u, threadIdx.x < n);
  if (threadIdx.x >= n) return;
  int sum = data[threadIdx.x] + 1;
  for (int d = 16; d > 0; d /= 2) sum += __shfl_down_sync(mask, sum, d);  // <- shuffle
  if (threadIdx.x == 0) printf("%d\n", sum);
}

int main() {
  int* data;
  cudaMalloc(&data, 32 * sizeof(int));
  cudaMemset(data, 0, 32 * sizeof(int));
  total<<<1, 32>>>(data, 12);
  return cudaDeviceSynchronize() != cudaSuccess;
}
