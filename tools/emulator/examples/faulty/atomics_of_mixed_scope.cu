// One atomic of block scope among many that hold for the whole GPU is enough for a race.
__global__ void claim(int* data) {
  if (blockIdx.x == 0 && threadIdx.x == 9) atomicCAS_block(data, -1, 1);  // <- race
  atomicAdd(data, 2);                                                     // <- race
}

int main() {
  int* data;
  cudaMalloc(&data, 1 * sizeof(int));
  cudaMemset(data, 0, 1 * sizeof(int));
  claim<<<2, 32>>>(data);
  return cudaDeviceSynchronize() != cudaSuccess;
}
// advice: Drop the _block
