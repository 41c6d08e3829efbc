// A linear layer whose three matmuls read fp8. Everything that it takes and gives is as in bf16.
#include "02_lstm_cell/fast/linear.hpp"

#include "02_lstm_cell/fast/cublaslt_plan.cuh"
#include "02_lstm_cell/fast/fp8/rounded.hpp"
#include "02_lstm_cell/matmul.hpp"
#include "02_lstm_cell/versions.hpp"

namespace pop::fast {

void fp8::multiply(Context& context, Tensor out, const Rounded& a, const Rounded& b, Tensor plus) {
  if (!rows_contiguous(out)) {
    return multiply(context, out.transposed(), b.transposed(), a.transposed(),
                    plus ? plus.transposed() : plus);
  }
  const Span span(context, "matmul in fp8");
  const auto describe = [](const Rounded& x) {
    return cublaslt::Fp8{x.format == Format::e4m3 ? CUDA_R_8F_E4M3 : CUDA_R_8F_E5M2, x.scale};
  };
  cublaslt::Gemm gemm{out, a.rows, b.columns};
  (plus.rank() == 1 ? gemm.bias : gemm.plus) = plus;
  gemm.a_fp8 = describe(a);
  gemm.b_fp8 = describe(b);
  if (cublaslt::try_to_run(context, gemm)) return;
  if (context.properties().architecture == 89 && cublasLtGetVersion() < 120103) {
    throw InputError("--precision fp8 needs CUDA 12.1 Update 1 or newer on the ",
                     context.properties().name, ": update the toolkit, or use --precision bf16");
  }
  throw std::invalid_argument(concat("cuBLASLt has no fp8 kernel for ", a.shape(), " by ",
                                     b.shape(), " on this GPU: use --precision bf16"));
}

void fp8::multiply_backward(Context& context, Tensor d_in, Tensor d_weight, const Rounded& d_out,
                            Tensor in, Tensor weight) {
  {
    const Borrowed x(context, in, Format::e4m3, by_columns);
    multiply(context, d_weight, x.transposed(), d_out, d_weight);
  }
  const Borrowed w(context, weight, Format::e4m3, by_rows);
  multiply(context, d_in, d_out, w.transposed());
}

void linear_fp8(Context& context, Tensor out, Tensor in, Tensor weight, Tensor bias) {
  using namespace fp8;
  const Span span(context, "linear in fp8");
  const Borrowed x(context, in, Format::e4m3, by_rows);
  const Borrowed w(context, weight, Format::e4m3, by_columns);
  multiply(context, out, x, w, bias);
}

void linear_backward_fp8(Context& context, Tensor d_in, Tensor d_weight, Tensor d_bias,
                         Tensor d_out, Tensor in, Tensor weight) {
  using namespace fp8;
  const Span span(context, "linear backward in fp8");
  const Borrowed d(context, d_out, Format::e5m2, both_ways, d_bias);
  multiply_backward(context, d_in, d_weight, d, in, weight);
}

}  // namespace pop::fast
