// atomicAdd_block is atomic among the threads of one block, and all blocks add to one total.
__global__ void count(int* data) {
  atomicAdd_block(data, 1);  // <- race
}

int main() {
  int* data;
  cudaMalloc(&data, 1 * sizeof(int));
  cudaMemset(data, 0, 1 * sizeof(int));
  count<<<4, 32>>>(data);
  return cudaDeviceSynchronize() != cudaSuccess;
}
// advice: Drop the _block
