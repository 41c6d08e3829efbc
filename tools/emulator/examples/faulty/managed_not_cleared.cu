// Managed memory is not cleared either, though it mostly looks so.
__global__ void count(int* totals) {
  atomicAdd(&totals[threadIdx.x % 2], 1);  // <- uninitialised
}

int main() {
  int* totals;
  cudaMallocManaged(&totals, 2 * sizeof(int));
  totals[0] = 0;
  count<<<1, 32>>>(totals);
  return cudaDeviceSynchronize() != cudaSuccess;
}
// advice: cudaMallocManaged
