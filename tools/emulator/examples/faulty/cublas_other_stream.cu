// The handle was never given the stream in which its input is made.
#include <cublas_v2.h>

#include "../arrays.cuh"

__global__ void count(float* x) { x[threadIdx.x] = threadIdx.x; }  // <- stream-race

int main() {
  const DeviceArray<float> x(64);
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cublasHandle_t handle;
  cublasCreate(&handle);
  count<<<1, 64, 0, stream>>>(x.data);
  float norm;
  cublasSnrm2(handle, 64, x.data, 1, &norm);  // <- stream-race
  cublasDestroy(handle);
  return 0;
}
