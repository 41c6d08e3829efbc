// cuBLAS's solvers: for a triangular matrix, and by an LU factorisation with partial pivoting.
#include <vector>

#include "tools/emulator/libraries/blas.hpp"
#include "tools/emulator/libraries/multiply.hpp"

namespace pop_emulator::libraries {
namespace {

// Replaces b by the x of triangle · x = alpha * b.
void substitute(const Matrix& triangle, const Matrix& b, Number alpha = {1}) {
  const int64_t n = b.rows;
  in_parallel(b.columns, n * n, [&](int64_t column) {
    std::vector<Number> x(n);
    for (int64_t i = 0; i < n; ++i) x[i] = alpha * b(i, column);
    const bool lower = triangle.part == Part::lower;
    for (int64_t step = 0; step < n; ++step) {
      const int64_t j = lower ? step : n - 1 - step;
      const Number known = x[j] / triangle(j, j);
      b.set(j, column, known);
      for (int64_t i = lower ? j + 1 : 0; i < (lower ? n : j); ++i) {
        x[i] = x[i] - triangle(i, j) * known;
      }
    }
  });
}

void swap_rows(const Matrix& matrix, int64_t one, int64_t other) {
  for (int64_t j = 0; j < matrix.columns; ++j) {
    const Number old = matrix(one, j);
    matrix.set(one, j, matrix(other, j));
    matrix.set(other, j, old);
  }
}

// Pivots count rows from 1. Without an array for them, no rows are swapped.
Matrix pivots_of(const int* pivots, int64_t n, int64_t index) {
  return array("the pivots", pivots, CUDA_R_32I, pivots ? n : 0).moved(index * n);
}

void factorise(const Matrix& a, const Matrix& pivots) {
  for (int64_t j = 0; j < a.rows; ++j) {
    if (!pivots.empty()) {
      int64_t best = j;
      for (int64_t i = j + 1; i < a.rows; ++i) best = a(i, j).size() > a(best, j).size() ? i : best;
      pivots.set(j, 0, {static_cast<double>(best + 1)});
      swap_rows(a, j, best);
    }
    if (a(j, j).is_zero()) continue;
    for (int64_t i = j + 1; i < a.rows; ++i) a.set(i, j, a(i, j) / a(j, j));
    for (int64_t l = j + 1; l < a.rows; ++l) {
      for (int64_t i = j + 1; i < a.rows; ++i) a.set(i, l, a(i, l) - a(i, j) * a(j, l));
    }
  }
}

// The place of the first 0 on the diagonal, from 1, or else 0.
void tell_if_singular(const Operands& operands, const Matrix& lu, int* info, int64_t index) {
  int64_t place = 0;
  for (int64_t j = lu.rows; j > 0; --j) place = lu(j - 1, j - 1).is_zero() ? j : place;
  const Matrix out = operands.writes(array("info", info, CUDA_R_32I).moved(index));
  out.set(0, 0, {static_cast<double>(place)});
}

void solve_with_factors(const Matrix& lu, cublasOperation_t operation, const Matrix& pivots,
                        const Matrix& b) {
  Matrix lower = lu, upper = lu;
  lower.part = Part::lower;
  lower.unit_diagonal = true;
  upper.part = Part::upper;
  const auto swap_with_pivot = [&](int64_t i) {
    const auto row = static_cast<int64_t>(pivots(i).real);
    if (row < 1 || row > b.rows) invalid(words("finds the pivot ", row), "Pass getrf's pivots.");
    swap_rows(b, i, row - 1);
  };
  if (operation == CUBLAS_OP_N) {
    for (int64_t i = 0; i < pivots.rows; ++i) swap_with_pivot(i);
    substitute(lower, b);
    substitute(upper, b);
  } else {
    substitute(operated(upper, operation), b);
    substitute(operated(lower, operation), b);
    for (int64_t i = pivots.rows - 1; i >= 0; --i) swap_with_pivot(i);
  }
}

}  // namespace

cublasStatus_t trsv(Routine routine, Triangle triangle, int n, MatrixArgument a, VectorArgument x) {
  return blas_call(routine, [&](const BlasCall& call) {
    if (x.increment == 0) invalid("is given an increment of 0", "Neighbours are 1 apart.");
    const Matrix matrix = call.triangle("A", a, n, triangle), v = call.vector("x", x, n);
    call.submit(
        [=](const Operands& operands) { substitute(operands.reads(matrix), operands.updates(v)); });
  });
}

cublasStatus_t trsm(Routine routine, cublasSideMode_t side, Triangle triangle, int m, int n,
                    const void* alpha, MatrixArgument a, MatrixArgument b) {
  return blas_call(routine, [&](const BlasCall& call) {
    const bool left = side == CUBLAS_SIDE_LEFT;
    const Matrix matrix = call.triangle("A", a, left ? m : n, triangle);
    const Matrix sides = call.matrix("B", b, m, n);
    const Scalar given_alpha = call.scalar("alpha", alpha);
    call.submit([=](const Operands& operands) {
      const Number factor = given_alpha.read(operands);
      if (factor.is_zero()) return multiply_add(operands, sides, {}, matrix, sides, {});
      operands.reads(matrix);
      operands.updates(sides);
      if (left) return substitute(matrix, sides, factor);
      substitute(matrix.transposed(), sides.transposed(), factor);
    });
  });
}

cublasStatus_t getrf(Routine routine, int n, MatrixArgument a, int* pivots, int* info, int count) {
  return blas_call(routine, [&](const BlasCall& call) {
    const Matrix all = call.matrix("A", a, n, n);
    expect_count("batchSize", count);
    call.submit([=](const Operands& operands) {
      for (int index = 0; index < count; ++index) {
        const Matrix lu = operands.updates(operands.pointed_at(all, index));
        factorise(lu, operands.writes(pivots_of(pivots, n, index)));
        if (info) tell_if_singular(operands, lu, info, index);
      }
    });
  });
}

cublasStatus_t getri(Routine routine, int n, MatrixArgument a, const int* pivots, MatrixArgument c,
                     int* info, int count) {
  return blas_call(routine, [&](const BlasCall& call) {
    const Matrix all = call.matrix("A", a, n, n), inverses = call.matrix("C", c, n, n);
    expect_count("batchSize", count);
    call.submit([=](const Operands& operands) {
      for (int index = 0; index < count; ++index) {
        const Matrix lu = operands.reads(operands.pointed_at(all, index));
        const Matrix inverse = operands.writes(operands.pointed_at(inverses, index));
        if (inverse.data == lu.data) invalid("is given A for C", "It cannot invert in place.");
        assign(inverse, [](int64_t i, int64_t j) { return Number{i == j ? 1.0 : 0.0}; });
        solve_with_factors(lu, CUBLAS_OP_N, operands.reads(pivots_of(pivots, n, index)), inverse);
        tell_if_singular(operands, lu, info, index);
      }
    });
  });
}

cublasStatus_t getrs(Routine routine, int n, int columns, MatrixArgument a, const int* pivots,
                     MatrixArgument b, int* info, int count) {
  return blas_call(routine, [&](const BlasCall& call) {
    const Matrix all = call.matrix("A", {a.data, a.ld}, n, n);
    const Matrix sides = call.matrix("B", b, n, columns);
    expect_count("batchSize", count);
    expect_on_host("info", info);
    *info = 0;
    call.submit([=](const Operands& operands) {
      for (int index = 0; index < count; ++index) {
        solve_with_factors(operands.reads(operands.pointed_at(all, index)), a.operation,
                           operands.reads(pivots_of(pivots, n, index)),
                           operands.updates(operands.pointed_at(sides, index)));
      }
    });
  });
}

}  // namespace pop_emulator::libraries
