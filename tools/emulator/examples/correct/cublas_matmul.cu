// Row-major matmuls by cuBLAS and cuBLASLt, in a stream of their own, with a kernel between them.
// The sizes fit no tile, and the same buffers are multiplied again after one element has changed.
#include <cublasLt.h>
#include <cublas_v2.h>

#include "../arrays.cuh"

constexpr int m = 37, n = 150, k = 300;

__global__ void bump(float* element) { *element += 1; }

int main() {
  std::vector<float> a = numbers<float>(m * k), b = numbers<float>(k * n, 10, 2);
  const std::vector<float> bias = numbers<float>(n, 10, 3);
  const DeviceArray<float> on_a(a), on_b(b), on_bias(bias), out(m * n);
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaDeviceSynchronize();
  cublasHandle_t handle;
  cublasCreate(&handle);
  cublasSetStream(handle, stream);

  // cuBLAS sees each matrix transposed, so we ask for B * A. A graph then adds it twice more.
  const float one = 1;
  const auto multiply = [&](float beta) {
    cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, on_b.data, n, on_a.data, k, &beta,
                out.data, n);
  };
  multiply(0);
  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  multiply(1);
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&runnable, graph));
  for (int i = 0; i < 2; ++i) cudaGraphLaunch(runnable, stream);
  bump<<<1, 1, 0, stream>>>(on_a.data + m * k - 1);

  cublasLtHandle_t lt;
  cublasLtMatmulDesc_t operation;
  cublasLtMatrixLayout_t a_layout, b_layout, out_layout;
  cublasLtCreate(&lt);
  cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  cublasLtMatrixLayoutCreate(&a_layout, CUDA_R_32F, k, m, k);
  cublasLtMatrixLayoutCreate(&b_layout, CUDA_R_32F, n, k, n);
  cublasLtMatrixLayoutCreate(&out_layout, CUDA_R_32F, n, m, n);
  const cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_BIAS;
  cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue,
                                 sizeof epilogue);
  cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &on_bias.data,
                                 sizeof on_bias.data);
  cublasLtMatmul(lt, operation, &one, on_b.data, b_layout, on_a.data, a_layout, &one, out.data,
                 out_layout, out.data, out_layout, nullptr, nullptr, 0, stream);

  float first_row;  // the host waits for a result of its own, and so for the whole stream
  cublasSasum(handle, n, out.data, 1, &first_row);
  std::vector<float> actual = out.to_host(), expected(m * n + 1);
  actual.push_back(first_row);

  for (int i = 0; i < m * n; ++i) {
    for (int l = 0; l < k; ++l) expected[i] += 4 * a[i / n * k + l] * b[l * n + i % n];
    expected[i] += bias[i % n] + (i / n == m - 1 ? b[(k - 1) * n + i % n] : 0);
    if (i < n) expected.back() += expected[i];
  }
  return compare(actual, expected);
}
