// One warp clears the array while the others already fill it.
// advice: put __syncthreads()
__global__ void count_warps(int* out) {
  __shared__ int present[32];
  if (threadIdx.x < 32) present[threadIdx.x] = 0;            // <- race
  if (threadIdx.x % 32 == 0) present[threadIdx.x / 32] = 1;  // <- race
  __syncthreads();
  if (threadIdx.x < 32) out[threadIdx.x] = present[threadIdx.x];
}

int main() {
  int* out;
  cudaMalloc(&out, 32 * sizeof(int));
  count_warps<<<1, 96>>>(out);
  return cudaDeviceSynchronize() != cudaSuccess;
}
