// Nor does a vote or a match order them, here in global memory.
__global__ void rotate(int* data) {
  const int next = data[(threadIdx.x + 1) % 32];  // <- race
  const unsigned agree = __match_any_sync(__ballot_sync(~0u, 1), next);
  data[threadIdx.x] = next + __popc(agree);  // <- race
}

int main() {
  int* data;
  cudaMalloc(&data, 32 * sizeof(int));
  cudaMemset(data, 0, 32 * sizeof(int));
  rotate<<<1, 32>>>(data);
  return cudaDeviceSynchronize() != cudaSuccess;
}
// advice: orders no accesses to memory
