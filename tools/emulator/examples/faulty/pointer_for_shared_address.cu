// The instruction wants an offset in shared memory, and gets a pointer.
// advice: __cvta_generic_to_shared
#include "../arrays.cuh"

__global__ void clear(float* data) {
  __shared__ float tile[32];
  asm volatile("st.shared.f32 [%0], 0.0;" ::"l"(&tile[threadIdx.x]) : "memory");  // <- wrong-space
  data[threadIdx.x] = tile[threadIdx.x];
}

int main() {
  clear<<<1, 32>>>(zeros_on_device<float>(256));
  return cudaDeviceSynchronize() != cudaSuccess;
}
