// A helper that scales any array is given one in constant memory.
// advice: cudaMemcpyToSymbol
__constant__ float weights[32];

__device__ void halve(float* values) {
  values[threadIdx.x] /= 2;  // <- wrong-space
}

__global__ void decay(float* other) { halve(other ? other : weights); }

int main() {
  decay<<<1, 32>>>(nullptr);
  return cudaDeviceSynchronize() != cudaSuccess;
}
