// The arithmetic of cuBLASLt's matmul.
#include <vector>

#include "tools/emulator/libraries/lt_matmul.hpp"
#include "tools/emulator/libraries/multiply.hpp"

namespace pop_emulator::libraries {
namespace {

// cuBLASLt has GELU's approximation by tanh.
constexpr double gelu_scale = 0.7978845608028654, gelu_cubic = 0.044715;

double gelu_gate(double x) {  // (1 + tanh u) / 2
  return 1 / (1 + exp(-2 * gelu_scale * (x + gelu_cubic * x * x * x)));
}

double gelu_slope(double x) {
  const double gate = gelu_gate(x);
  return gate + 2 * x * gate * (1 - gate) * gelu_scale * (1 + 3 * gelu_cubic * x * x);
}

// So many factors from a vector, or copies of a single one, or of 1 if there is none.
std::vector<Number> factors(const Operands& operands, const Matrix& given, int64_t count,
                            Number times = {1}) {
  std::vector<Number> all(count, times);
  if (!given.data) return all;
  operands.reads(given);
  for (int64_t i = 0; i < count; ++i) all[i] = times * given(given.rows == 1 ? 0 : i);
  return all;
}

void sum_rows(const Matrix& out, const Matrix& matrix) {
  in_parallel(matrix.rows, matrix.columns, [&](int64_t i) {
    Number sum;
    for (int64_t j = 0; j < matrix.columns; ++j) sum = sum + matrix(i, j);
    out.set(i, 0, sum);
  });
}

// Applies the activation function, or its gradient, to element (i, j).
double activate(Epilogue epilogue, const Matrix& aux, int64_t i, int64_t j, double x) {
  if (epilogue.has_mask()) {
    uint8_t& byte = static_cast<uint8_t*>(aux.data)[i / 8 + j * aux.across];
    const int bit = 1 << i % 8;
    if (epilogue.relu_gradient()) return byte & bit ? x : 0;
    byte = static_cast<uint8_t>(x > 0 ? byte | bit : byte & ~bit);
  }
  if (epilogue.relu()) return x > 0 ? x : 0;
  if (epilogue.gelu()) return x * gelu_gate(x);
  return epilogue.gelu_gradient() ? x * gelu_slope(aux(i, j).real) : x;
}

struct Largest {  // magnitudes, before scaling
  double d = 0, aux = 0;

  void add(const Largest& other) { *this = {fmax(d, other.d), fmax(aux, other.aux)}; }
};

Largest run_one(const Operands& operands, const LtMatmul& matmul, int index) {
  const Matrix a = matmul.a[index], b = matmul.b[index], c = matmul.c[index], d = matmul.d[index];
  const Matrix bias = matmul.bias[index], aux = matmul.aux[index];
  const Epilogue epilogue = matmul.epilogue;
  const int64_t m = d.rows, n = d.columns;

  const auto one = [&](const Matrix& scale) { return factors(operands, scale, 1)[0]; };
  const auto alphas = factors(operands, matmul.alphas[index], m, matmul.alpha.read(operands));
  const auto betas = factors(operands, matmul.betas[index], m, matmul.beta.read(operands));
  const auto scales_a = factors(operands, matmul.scale_a, m);
  const auto scales_b = factors(operands, matmul.scale_b, n);
  const Number scale_c = one(matmul.scale_c), scale_d = one(matmul.scale_d);
  const Number scale_aux = one(matmul.scale_aux);

  const bool saves_input = epilogue.has_aux() && epilogue.gelu();
  operands.reads(a);
  operands.reads(b);
  if (!std::all_of(betas.begin(), betas.end(), std::mem_fn(&Number::is_zero))) operands.reads(c);
  if (epilogue.bias()) operands.reads(bias);
  if (epilogue.writes_bias()) operands.writes(bias);
  if (epilogue.relu_gradient() || epilogue.gelu_gradient()) {
    operands.reads(aux);
  } else if (epilogue.has_aux()) {
    operands.writes(aux);
  }
  operands.writes(d);
  if (is_only_predicted(a, b, matmul.round_to)) return {};

  const Matrix sums = multiply(a, b, matmul.round_to);
  std::vector<float> unrounded(epilogue.sums_d() ? m * n : 0);
  std::vector<Largest> of_columns(n);
  in_parallel(n, m, [&](int64_t j) {
    Largest largest;
    for (int64_t i = 0; i < m; ++i) {
      Number x = alphas[i] * scales_a[i] * scales_b[j] * sums(i, j);
      if (!betas[i].is_zero()) x = x + betas[i] * scale_c * c(i, j);
      if (epilogue.bias()) x = x + bias(i);
      if (saves_input) aux.set(i, j, scale_aux * x);
      largest.aux = std::max(largest.aux, x.size());
      x.real = activate(epilogue, aux, i, j, x.real);
      largest.d = std::max(largest.d, x.size());
      if (epilogue.sums_d()) unrounded[i + j * m] = static_cast<float>(x.real);
      d.set(i, j, scale_d * x);
    }
    of_columns[j] = largest;
  });

  if (epilogue.sums_d()) sum_rows(bias, {"D", unrounded.data(), CUDA_R_32F, m, n});
  if (epilogue.sums_a()) sum_rows(bias, a);
  if (epilogue.sums_b()) sum_rows(bias, b.transposed());
  Largest largest;
  for (const Largest& column : of_columns) largest.add(column);
  return largest;
}

}  // namespace

void run_matmul(const Operands& operands, const LtMatmul& matmul) {
  Largest largest;
  for (int index = 0; index < matmul.count; ++index) largest.add(run_one(operands, matmul, index));
  if (matmul.largest_d.data) operands.writes(matmul.largest_d).set(0, 0, {largest.d});
  if (matmul.largest_aux.data) operands.writes(matmul.largest_aux).set(0, 0, {largest.aux});
}

}  // namespace pop_emulator::libraries
