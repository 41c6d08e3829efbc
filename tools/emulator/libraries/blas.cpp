#include "tools/emulator/libraries/blas.hpp"

#include "tools/emulator/libraries/multiply.hpp"

namespace pop_emulator::libraries {

cublasStatus_t status_of(Outcome outcome) {
  switch (outcome) {
    case Outcome::done: return CUBLAS_STATUS_SUCCESS;
    case Outcome::no_handle: return CUBLAS_STATUS_NOT_INITIALIZED;
    case Outcome::invalid: return CUBLAS_STATUS_INVALID_VALUE;
    case Outcome::unsupported: return CUBLAS_STATUS_NOT_SUPPORTED;
    default: return CUBLAS_STATUS_EXECUTION_FAILED;
  }
}

cublasStatus_t blas_call(Routine routine, const std::function<void(const BlasCall&)>& body) {
  return status_of(library_call(routine.name, [&] { body(BlasCall(routine)); }));
}

// With a negative increment, the first element is the last in memory.
Matrix BlasCall::vector(const char* name, VectorArgument x, int64_t n) const {
  const Matrix all = {
      name, const_cast<void*>(x.data), routine.type, std::max<int64_t>(n, 0), 1, x.increment, 0};
  return x.increment < 0 ? all.moved((1 - n) * x.increment) : all;
}

Matrix BlasCall::matrix(const char* name, MatrixArgument a, int64_t rows, int64_t columns) const {
  if (a.operation != CUBLAS_OP_N) std::swap(rows, columns);
  const Matrix result = operated(
      {name, const_cast<void*>(a.data), routine.type, rows, columns, 1, a.ld}, a.operation);
  expect_count("a size", std::min(rows, columns));
  expect_leading_dimension(name, a.ld, std::max<int64_t>(rows, 1));
  return result;
}

Matrix BlasCall::triangle(const char* name, MatrixArgument a, int64_t n, Triangle triangle) const {
  if (triangle.fill != CUBLAS_FILL_MODE_LOWER && triangle.fill != CUBLAS_FILL_MODE_UPPER) {
    invalid("is not told which triangle to use", "Pass CUBLAS_FILL_MODE_LOWER or _UPPER.");
  }
  Matrix stored = matrix(name, {a.data, a.ld}, n, n);
  stored.part = triangle.fill == CUBLAS_FILL_MODE_LOWER ? Part::lower : Part::upper;
  stored.unit_diagonal = triangle.diagonal == CUBLAS_DIAG_UNIT;
  return operated(stored, a.operation);
}

Matrix operated(const Matrix& matrix, cublasOperation_t operation) {
  if (operation < CUBLAS_OP_N || operation > CUBLAS_OP_C) {
    invalid(words("is given the operation ", int{operation}, " for ", matrix.name),
            "Pass CUBLAS_OP_N, CUBLAS_OP_T or CUBLAS_OP_C.");
  }
  return operation == CUBLAS_OP_N ? matrix : matrix.transposed(operation == CUBLAS_OP_C);
}

void expect_leading_dimension(const char* name, int64_t ld, int64_t least) {
  if (ld >= least) return;
  invalid(words("is given a leading dimension of ", ld, " for ", name, ", which needs ", least),
          "cuBLAS stores a matrix column by column. Its leading dimension is the distance between "
          "columns: at least the number of rows, before any transposition. For a row-major "
          "C = A * B, ask for B * A: pass n, m, k, and then B, A and C with the lengths of their "
          "rows.");
}

void multiply_add(const Operands& operands, const Matrix& c, Number alpha, Matrix a, Matrix b,
                  Number beta, std::optional<SmallFloat> round_to) {
  if (c.empty()) return;
  if (alpha.is_zero()) a.columns = b.rows = 0;
  operands.reads(a);
  operands.reads(b);
  const bool adds = !beta.is_zero();
  adds ? operands.updates(c) : operands.writes(c);
  if (is_only_predicted(a, b, round_to)) return;
  const Matrix sums = multiply(a, b, round_to);
  assign(c, [&](int64_t i, int64_t j) {
    return adds ? alpha * sums(i, j) + beta * c(i, j) : alpha * sums(i, j);
  });
}

}  // namespace pop_emulator::libraries
