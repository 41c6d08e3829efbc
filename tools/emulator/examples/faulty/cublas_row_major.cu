// A wide row-major matrix: the length of its rows passes for a leading dimension, and overruns it.
// advice: ask for B * A
#include <cublas_v2.h>

#include "../arrays.cuh"

int main() {
  const int m = 4, n = 8;
  const DeviceArray<float> a(numbers<float>(m * n)), x(numbers<float>(n)), y(m);
  const float one = 1, zero = 0;
  const cublasOperation_t N = CUBLAS_OP_N;
  cublasHandle_t h;
  cublasCreate(&h);
  cublasSgemv(h, N, m, n, &one, a.data, n, x.data, 1, &zero, y.data, 1);  // <- out-of-bounds
  cublasDestroy(h);
  return 0;
}
