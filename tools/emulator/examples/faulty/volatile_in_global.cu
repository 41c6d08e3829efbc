// One warp scans in place through a volatile pointer, and trusts its lanes to run in step.
__global__ void scan(volatile int* data) {
  const int t = threadIdx.x;
  for (int back = 1; back <= t; back *= 2) data[t] = data[t] + data[t - back] + 1;  // <- race
}

int main() {
  int* data;
  cudaMalloc(&data, 32 * sizeof(int));
  cudaMemset(data, 0, 32 * sizeof(int));
  scan<<<1, 32>>>(data);
  return cudaDeviceSynchronize() != cudaSuccess;
}
// advice: Put __syncwarp()
