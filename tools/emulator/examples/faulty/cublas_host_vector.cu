// One of two vectors was never copied to the GPU.
#include <cublas_v2.h>

#include "../arrays.cuh"

int main() {
  const std::vector<float> x = numbers<float>(64);
  const DeviceArray<float> y(x);
  const float two = 2;
  cublasHandle_t handle;
  cublasCreate(&handle);
  cublasSaxpy(handle, 64, &two, x.data(), 1, y.data, 1);  // <- host-pointer
  cublasDestroy(handle);
  return 0;
}
