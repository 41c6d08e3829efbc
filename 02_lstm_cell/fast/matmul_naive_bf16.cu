// The naive matmul once more, for factors in bf16. It is no rung, but the last resort: it takes
// any view of any size, where neither a rung nor cuBLASLt has a kernel.

#include "02_lstm_cell/matmul.hpp"
#include "02_lstm_cell/versions.hpp"
#include "common/gpu/cuda.cuh"
#include "common/gpu/packed.cuh"

namespace pop::fast {
namespace {

// One thread per element of out.
template <class Out, class Plus>
__global__ void matmul_naive_bf16_kernel(MatrixOf<Out> out, MatrixOf<bf16> a, MatrixOf<bf16> b,
                                         MatrixOf<Plus> plus) {
  const int64_t at = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  const int64_t row = at / out.columns, column = at % out.columns;
  if (row >= out.rows) return;

  float sum = 0;
  for (int64_t i = 0; i < a.columns; ++i) {
    sum += static_cast<float>(a(row, i)) * static_cast<float>(b(i, column));
  }
  if (plus.data) sum += static_cast<float>(plus(row, column));
  out(row, column) = static_cast<Out>(sum);
}

template <class Out, class Plus>
void launch(Tensor out, Tensor a, Tensor b, Tensor plus) {
  constexpr int threads = 256;
  matmul_naive_bf16_kernel<<<blocks_for(out.count(), threads), threads>>>(
      as_matrix<Out>(out), as_matrix<bf16>(a), as_matrix<bf16>(b), as_matrix<Plus>(plus));
  CUDA_CHECK_LAUNCH();
}

}  // namespace

void matmul_naive_bf16(Context&, Tensor out, Tensor a, Tensor b, Tensor plus) {
  if (out.type == Type::bf16) return launch<bf16, bf16>(out, a, b, plus);
  (plus.type == Type::bf16 ? launch<float, bf16> : launch<float, float>)(out, a, b, plus);
}

}  // namespace pop::fast
