// The matmul by NVIDIA's cuBLASLt. Our rungs are timed against it, and it takes what they decline.

#include <map>

#include "02_lstm_cell/fast/cublaslt_plan.cuh"
#include "02_lstm_cell/matmul.hpp"
#include "02_lstm_cell/versions.hpp"
#include "common/gpu/cuda.cuh"
#include "common/gpu/packed.cuh"

namespace pop::fast {
namespace {

using namespace cublaslt;

using Key = std::vector<int64_t>;  // all that a plan depends on
struct Plans : std::map<Key, Plan> {};

Key key_of(const Gemm& gemm) {
  Key key = {gemm.plus.data == gemm.out.data, gemm.a_fp8.format, gemm.b_fp8.format};
  for (const Tensor& tensor : {gemm.out, gemm.a, gemm.b, gemm.plus, gemm.bias}) {
    key.insert(key.end(), {tensor.shape.sizes[0], tensor.shape.sizes[1], tensor.strides[0],
                           tensor.strides[1], static_cast<int>(tensor.type), alignment(tensor)});
  }
  return key;
}

template <class To, class From>
__global__ void spread_kernel(MatrixOf<To> out, const From* bias) {
  const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  const int64_t row = i / out.columns, column = i % out.columns;
  if (row < out.rows) out(row, column) = static_cast<To>(bias[column]);
}

// Writes the bias into every row of out, in the type of out.
void spread(Tensor out, Tensor bias) {
  const unsigned threads = 256, blocks = blocks_for(out.count(), threads);
  launch_for(bias.type, [&](auto element) {
    using From = decltype(element);
    if (out.type == bias.type) {
      spread_kernel<<<blocks, threads>>>(as_matrix<From>(out), bias.as<From>());
    } else {
      spread_kernel<<<blocks, threads>>>(as_matrix(out), bias.as<From>());
    }
  });
}

// The library wants a bias aligned and in the type of out. Any other is copied first.
bool try_with_bias(Context& context, Gemm gemm) {
  if (gemm.bias.type == gemm.out.type && alignment(gemm.bias) == 16) {
    return try_to_run(context, gemm);
  }
  const Scratch suitable(context, gemm.bias.shape, gemm.out.type);
  spread(suitable, gemm.bias);
  gemm.bias = suitable;
  return try_to_run(context, gemm);
}

}  // namespace

bool cublaslt::try_to_run(Context& context, const Gemm& gemm) {
  const auto [entry, is_new] = context.state<Plans>().try_emplace(key_of(gemm), context, gemm);
  Plan& plan = entry->second;
  if (plan.candidates.empty()) return false;
  if (is_new) tune(context, plan, gemm);
  plan.run(gemm, plan.candidates.front());
  return true;
}

void matmul_cublaslt(Context& context, Tensor out, Tensor a, Tensor b, Tensor plus) {
  if (plus.rank() == 1) {
    if (try_with_bias(context, {out, a, b, {}, plus})) return;
    spread(out, plus);
    plus = out;
  }
  if (try_to_run(context, {out, a, b, plus})) return;
  (a.type == Type::f32 ? gpu::matmul_tiled : matmul_naive_16bit)(context, out, a, b, plus);
}

}  // namespace pop::fast
