// Row-major matrices are handed to cuBLAS as they are, with the lengths of their rows.
// advice: column by column
#include <cublas_v2.h>

#include "../arrays.cuh"

int main() {
  const int m = 8, n = 6, k = 4;
  const DeviceArray<float> a(numbers<float>(m * k)), b(numbers<float>(k * n)), c(m * n);
  const float one = 1, zero = 0;
  const cublasOperation_t N = CUBLAS_OP_N;
  cublasHandle_t h;
  cublasCreate(&h);
  cublasSgemm(h, N, N, m, n, k, &one, a.data, k, b.data, n, &zero, c.data, n);  // <- bad-argument
  cublasDestroy(h);
  return 0;
}
