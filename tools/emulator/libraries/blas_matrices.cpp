// cuBLAS, levels 2 and 3. Most routines are a GEMM whose matrices have a special shape.
#include "tools/emulator/libraries/blas.hpp"
#include "tools/emulator/libraries/multiply.hpp"

namespace pop_emulator::libraries {
namespace {

Matrix stepping_vector(const BlasCall& call, const char* name, VectorArgument x, int n) {
  if (x.increment == 0) {
    invalid(words("is given an increment of 0 for ", name), "Neighbouring elements are 1 apart.");
  }
  return call.vector(name, x, n);
}

Matrix symmetric_matrix(const BlasCall& call, MatrixArgument a, int n, Triangle triangle) {
  Matrix matrix = call.triangle("A", a, n, triangle);
  matrix.symmetric = true;
  return matrix;
}

void submit_matmul(const BlasCall& call, const Matrix& c, const Scalar& alpha, const Matrix& a,
                   const Matrix& b, const Scalar& beta) {
  call.submit([=](const Operands& operands) {
    multiply_add(operands, c, alpha.read(operands), a, b, beta.read(operands));
  });
}

}  // namespace

cublasStatus_t gemv(Routine routine, int m, int n, const void* alpha, MatrixArgument a,
                    VectorArgument x, const void* beta, VectorArgument y) {
  if (a.operation != CUBLAS_OP_N) std::swap(m, n);  // here they are the sizes of A itself
  return blas_call(routine, [&](const BlasCall& call) {
    const Matrix matrix = call.matrix("A", a, m, n);
    const Matrix in = call.vector("x", x, n), out = stepping_vector(call, "y", y, m);
    if (matrix.empty()) return;
    submit_matmul(call, out, call.scalar("alpha", alpha), matrix, in, call.scalar("beta", beta));
  });
}

cublasStatus_t symv(Routine routine, Triangle triangle, int n, const void* alpha, MatrixArgument a,
                    VectorArgument x, const void* beta, VectorArgument y) {
  return blas_call(routine, [&](const BlasCall& call) {
    submit_matmul(call, stepping_vector(call, "y", y, n), call.scalar("alpha", alpha),
                  symmetric_matrix(call, a, n, triangle), stepping_vector(call, "x", x, n),
                  call.scalar("beta", beta));
  });
}

cublasStatus_t ger(Routine routine, int m, int n, const void* alpha, VectorArgument x,
                   VectorArgument y, MatrixArgument a, bool conjugate_y) {
  return blas_call(routine, [&](const BlasCall& call) {
    submit_matmul(call, call.matrix("A", a, m, n), call.scalar("alpha", alpha),
                  stepping_vector(call, "x", x, m),
                  stepping_vector(call, "y", y, n).transposed(conjugate_y), {{1}});
  });
}

cublasStatus_t syrk(Routine routine, Triangle triangle, int n, int k, const void* alpha,
                    MatrixArgument a, const void* beta, MatrixArgument c) {
  return blas_call(routine, [&](const BlasCall& call) {
    const Matrix factor = call.matrix("A", a, n, k);
    submit_matmul(call, call.triangle("C", c, n, triangle), call.scalar("alpha", alpha), factor,
                  factor.transposed(), call.scalar("beta", beta));
  });
}

cublasStatus_t symm(Routine routine, cublasSideMode_t side, Triangle triangle, int m, int n,
                    const void* alpha, MatrixArgument a, MatrixArgument b, const void* beta,
                    MatrixArgument c) {
  return blas_call(routine, [&](const BlasCall& call) {
    Matrix left = symmetric_matrix(call, a, side == CUBLAS_SIDE_LEFT ? m : n, triangle);
    Matrix right = call.matrix("B", b, m, n);
    if (side != CUBLAS_SIDE_LEFT) std::swap(left, right);
    submit_matmul(call, call.matrix("C", c, m, n), call.scalar("alpha", alpha), left, right,
                  call.scalar("beta", beta));
  });
}

cublasStatus_t trmm(Routine routine, cublasSideMode_t side, Triangle triangle, int m, int n,
                    const void* alpha, MatrixArgument a, MatrixArgument b, MatrixArgument c) {
  return blas_call(routine, [&](const BlasCall& call) {
    Matrix left = call.triangle("A", a, side == CUBLAS_SIDE_LEFT ? m : n, triangle);
    Matrix right = call.matrix("B", b, m, n);
    if (side != CUBLAS_SIDE_LEFT) std::swap(left, right);
    submit_matmul(call, call.matrix("C", c, m, n), call.scalar("alpha", alpha), left, right, {});
  });
}

cublasStatus_t geam(Routine routine, int m, int n, const void* alpha, MatrixArgument a,
                    const void* beta, MatrixArgument b, MatrixArgument c) {
  return blas_call(routine, [&](const BlasCall& call) {
    const Matrix first = call.matrix("A", a, m, n), second = call.matrix("B", b, m, n);
    const Matrix out = call.matrix("C", c, m, n);
    for (const MatrixArgument& in : {a, b}) {
      if (in.data == c.data && (in.ld != c.ld || in.operation != CUBLAS_OP_N)) {
        invalid(
            "is to move elements within one matrix",
            "C may be A or B only without a transposition, and with the same leading dimension. "
            "Transpose into a second buffer.");
      }
    }
    const Scalar given_alpha = call.scalar("alpha", alpha), given_beta = call.scalar("beta", beta);
    call.submit([=](const Operands& operands) {
      const Number p = given_alpha.read(operands), q = given_beta.read(operands);
      if (!p.is_zero()) operands.reads(first);
      if (!q.is_zero()) operands.reads(second);
      assign(operands.writes(out), [&](int64_t i, int64_t j) {
        return (p.is_zero() ? p : p * first(i, j)) + (q.is_zero() ? q : q * second(i, j));
      });
    });
  });
}

cublasStatus_t dgmm(Routine routine, cublasSideMode_t side, int m, int n, MatrixArgument a,
                    VectorArgument x, MatrixArgument c) {
  return blas_call(routine, [&](const BlasCall& call) {
    const bool left = side == CUBLAS_SIDE_LEFT;
    const Matrix in = call.matrix("A", a, m, n), out = call.matrix("C", c, m, n);
    const Matrix diagonal = call.vector("x", x, left ? m : n);
    call.submit([=](const Operands& operands) {
      operands.reads(in);
      operands.reads(diagonal);
      assign(operands.writes(out),
             [&](int64_t i, int64_t j) { return diagonal(left ? i : j) * in(i, j); });
    });
  });
}

}  // namespace pop_emulator::libraries
