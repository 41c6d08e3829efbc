// With a beta of 1, the matmul is added to whatever the new buffer holds.
// advice: unless beta is 0
#include <cublas_v2.h>

#include "../arrays.cuh"

int main() {
  const int n = 8;
  const DeviceArray<float> a(numbers<float>(n * n)), c(n * n);
  const float one = 1;
  const cublasOperation_t N = CUBLAS_OP_N;
  cublasHandle_t h;
  cublasCreate(&h);
  cublasSgemm(h, N, N, n, n, n, &one, a.data, n, a.data, n, &one, c.data, n);  // <- uninitialised
  cublasDestroy(h);
  return 0;
}
