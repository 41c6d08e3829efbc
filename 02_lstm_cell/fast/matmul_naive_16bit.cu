// The naive matmul once more, for factors in 16 bits. It is no rung, but the last resort: it takes
// any view of any size, where neither a rung nor cuBLASLt has a kernel.

#include "02_lstm_cell/matmul.hpp"
#include "02_lstm_cell/versions.hpp"
#include "common/gpu/cuda.cuh"
#include "common/gpu/packed.cuh"

namespace pop::fast {
namespace {

// One thread per element of out.
template <class Factor, class Out, class Plus>
__global__ void matmul_naive_16bit_kernel(MatrixOf<Out> out, MatrixOf<Factor> a, MatrixOf<Factor> b,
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

template <class Factor, class Out, class Plus>
void launch(Tensor out, Tensor a, Tensor b, Tensor plus) {
  constexpr int threads = 256;
  matmul_naive_16bit_kernel<<<blocks_for(out.count(), threads), threads>>>(
      as_matrix<Out>(out), as_matrix<Factor>(a), as_matrix<Factor>(b), as_matrix<Plus>(plus));
}

}  // namespace

void matmul_naive_16bit(Context&, Tensor out, Tensor a, Tensor b, Tensor plus) {
  launch_for_16_bits(a.type, [&](auto element) {
    using Factor = decltype(element);
    if (out.type == a.type) return launch<Factor, Factor, Factor>(out, a, b, plus);
    if (plus.type == a.type) return launch<Factor, float, Factor>(out, a, b, plus);
    launch<Factor, float, float>(out, a, b, plus);
  });
}

}  // namespace pop::fast
