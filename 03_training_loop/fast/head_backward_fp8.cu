// The head's backward pass in fp8. The gradient of the logits is worked out as it is rounded, and
// is never stored in bf16. A row's loss and its target's logit tell what the softmax divides by:
//
//   p[j] = exp(z[j] - z[t] - loss)
#include "02_lstm_cell/fast/fp8/round_kernel.cuh"
#include "03_training_loop/versions.hpp"

namespace pop::fast {
namespace {

struct alignas(8) Row {
  float shift;  // p[j] / counted = 2 ^ (z[j] * log2_e + shift)
  int target;
};

__global__ void describe_rows_kernel(Row* rows, MatrixOf<bf16> logits, const float* losses,
                                     const int* targets, const float* counted) {
  const int64_t row = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (row >= logits.rows) return;
  const int target = targets[row];
  const float log_sum = target == masked ? 0 : losses[row] + float(logits(row, target));
  rows[row] = {-log_sum * log2_e - log2f(*counted), target};
}

struct GradientOfLogits {
  const Row* rows;
  const float* counted;
  int vocabulary;

  __device__ void operator()(Vec<float, 8>& z, int row, int column) const {
    const Row own = rows[row];
#pragma unroll
    for (float& value : z.values) value = fast_exp2(value * log2_e + own.shift);
    const int columns = own.target == masked ? 0 : vocabulary;
    if (column + 8 <= columns && own.target / 8 != column / 8) return;  // nearly always
#pragma unroll
    for (int j = 0; j < 8; ++j) {
      if (column + j == own.target) z[j] -= 1 / *counted;
      if (column + j >= columns) z[j] = 0;
    }
  }

  // No element is larger than 1 / counted. Many are near that, so we scale it to a power of two,
  // which fp8 holds exactly.
  template <fp8::Format>
  __device__ float guess_scale(MatrixOf<bf16>) const {
    return 0x1p-15f / *counted;
  }
};

}  // namespace

void head_backward_fp8(Context& context, Tensor d_features, Tensor features, const Head& head,
                       Tensor logits, Tensor losses, Tensor targets, Tensor counted) {
  using namespace fp8;
  const Span span(context, "head backward in fp8");
  const Borrowed d_logits(context, logits.shape, Format::e5m2, both_ways);
  const Scratch rows(context, {logits.size(0), 2});
  describe_rows_kernel<<<blocks_for(logits.size(0), 256), 256>>>(
      rows.as<Row>(), as_matrix<bf16>(logits), losses.floats(), targets.ints(), counted.floats());
  CUDA_CHECK_LAUNCH();

  const GradientOfLogits gradient{rows.as<Row>(), counted.floats(),
                                  static_cast<int>(head.vocabulary)};
  round_through<Format::e5m2>(context, d_logits, logits, gradient, head.d_bias);
  multiply_backward(context, d_features, head.d_weight.transposed(), d_logits, features,
                    head.weight.transposed());
}

}  // namespace pop::fast
