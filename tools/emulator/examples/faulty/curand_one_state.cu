// All threads draw from one state, and each changes it under the others.
#include <curand_kernel.h>

#include "../arrays.cuh"

__global__ void start(curandState* state) { curand_init(7, 0, 1, state); }

__global__ void draw(float* out, curandState* state) {
  out[threadIdx.x] = curand_uniform(state);  // <- race
}

int main() {
  const DeviceArray<curandState> state(1);
  const DeviceArray<float> out(64);
  start<<<1, 1>>>(state.data);
  draw<<<1, 64>>>(out.data, state.data);
  cudaDeviceSynchronize();
  return 0;
}
