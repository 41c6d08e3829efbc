// The last block reads the others' results, which their fences made visible only to themselves.
__global__ void gather(int* data) {
  data[1 + blockIdx.x] = blockIdx.x + 1;  // <- race
  __threadfence_block();
  if (atomicAdd(&data[0], 1) < gridDim.x - 1) return;
  for (int i = 0; i < gridDim.x; ++i) data[5] += data[1 + i];  // <- race
}

int main() {
  int* data;
  cudaMalloc(&data, 6 * sizeof(int));
  cudaMemset(data, 0, 6 * sizeof(int));
  gather<<<4, 1>>>(data);
  return cudaDeviceSynchronize() != cudaSuccess;
}
// advice: use __threadfence()
