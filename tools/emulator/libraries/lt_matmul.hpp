// One matmul of cuBLASLt: D = scale_d * epilogue(alpha * scale_a A · scale_b B + beta * scale_c C).
#pragma once

#include <cublasLt.h>

#include "tools/emulator/libraries/blas.hpp"

namespace pop_emulator::libraries {

struct Batch {
  Matrix first;  // without data, if an optional one is not given
  int64_t stride = 0;

  Matrix operator[](int64_t index) const { return first.moved(index * stride); }
};

struct Epilogue {  // the bits of a cublasLtEpilogue_t
  int bits;

  bool relu() const { return bits & 2; }
  bool bias() const { return bits & 4; }
  bool relu_gradient() const { return bits & 8; }
  bool sums_d() const { return bits & 16; }
  bool gelu() const { return bits & 32; }
  bool gelu_gradient() const { return bits & 64; }
  bool has_aux() const { return bits & 128; }
  bool sums_a() const { return bits & 256; }
  bool sums_b() const { return bits & 512; }

  bool has_mask() const { return has_aux() && (relu() || relu_gradient()); }
  bool writes_bias() const { return sums_d() || sums_a() || sums_b(); }
};

struct LtMatmul {
  int count;
  Batch a, b, c, d;  // after their transpositions
  cudaDataType scalars;
  std::optional<SmallFloat> round_to;
  Epilogue epilogue;
  Batch bias, aux;  // ReLU's aux is a matrix of bytes, with a bit for each row of D
  Matrix scale_a, scale_b, scale_c, scale_d, scale_aux, largest_d, largest_aux;

  Scalar alpha, beta;
  Batch alphas, betas;  // in their place: one for each row of D
};

void run_matmul(const Operands& operands, const LtMatmul& matmul);

}  // namespace pop_emulator::libraries
