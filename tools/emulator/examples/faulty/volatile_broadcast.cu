// Lane 0 hands a number to its warp through volatile memory, with no __syncwarp().
__global__ void broadcast(volatile int* data) {
  if (threadIdx.x == 0) data[32] = 7;  // <- race
  data[threadIdx.x] = data[32];        // <- race
}

int main() {
  int* data;
  cudaMalloc(&data, 33 * sizeof(int));
  cudaMemset(data, 0, 33 * sizeof(int));
  broadcast<<<1, 32>>>(data);
  return cudaDeviceSynchronize() != cudaSuccess;
}
