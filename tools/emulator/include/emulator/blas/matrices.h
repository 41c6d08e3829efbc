// cuBLAS, levels 2 and 3 but for GEMM, and the batched LU factorisation.
#pragma once

#include "handle.h"

namespace pop_emulator::libraries {

struct Triangle {
  cublasFillMode_t fill;
  cublasDiagType_t diagonal = CUBLAS_DIAG_NON_UNIT;
};

cublasStatus_t gemv(Routine, int m, int n, const void* alpha, MatrixArgument a, VectorArgument x,
                    const void* beta, VectorArgument y);
cublasStatus_t symv(Routine, Triangle, int n, const void* alpha, MatrixArgument a, VectorArgument x,
                    const void* beta, VectorArgument y);
cublasStatus_t ger(Routine, int m, int n, const void* alpha, VectorArgument x, VectorArgument y,
                   MatrixArgument a, bool conjugate_y);
cublasStatus_t geam(Routine, int m, int n, const void* alpha, MatrixArgument a, const void* beta,
                    MatrixArgument b, MatrixArgument c);
cublasStatus_t dgmm(Routine, cublasSideMode_t, int m, int n, MatrixArgument a, VectorArgument x,
                    MatrixArgument c);
cublasStatus_t syrk(Routine, Triangle, int n, int k, const void* alpha, MatrixArgument a,
                    const void* beta, MatrixArgument c);
cublasStatus_t symm(Routine, cublasSideMode_t, Triangle, int m, int n, const void* alpha,
                    MatrixArgument a, MatrixArgument b, const void* beta, MatrixArgument c);
cublasStatus_t trmm(Routine, cublasSideMode_t, Triangle, int m, int n, const void* alpha,
                    MatrixArgument a, MatrixArgument b, MatrixArgument c);

cublasStatus_t trsv(Routine, Triangle, int n, MatrixArgument a, VectorArgument x);
cublasStatus_t trsm(Routine, cublasSideMode_t, Triangle, int m, int n, const void* alpha,
                    MatrixArgument a, MatrixArgument b);
cublasStatus_t getrf(Routine, int n, MatrixArgument a, int* pivots, int* info, int count);
cublasStatus_t getri(Routine, int n, MatrixArgument a, const int* pivots, MatrixArgument c,
                     int* info, int count);
cublasStatus_t getrs(Routine, int n, int columns, MatrixArgument a, const int* pivots,
                     MatrixArgument b, int* info, int count);

}  // namespace pop_emulator::libraries

// clang-format off
#define POP_ANY(L, T, type)                                                                        \
  POP_BLAS(cublas##L##gemv, type,                                                                  \
           (cublasOperation_t trans, int m, int n, const T* alpha, const T* A, int lda,            \
            const T* x, int incx, const T* beta, T* y, int incy),                                  \
           gemv, m, n, alpha, {A, lda, trans}, {x, incx}, beta, {y, incy})                         \
  POP_BLAS(cublas##L##symv, type,                                                                  \
           (cublasFillMode_t uplo, int n, const T* alpha, const T* A, int lda, const T* x,         \
            int incx, const T* beta, T* y, int incy),                                              \
           symv, {uplo}, n, alpha, {A, lda}, {x, incx}, beta, {y, incy})                           \
  POP_BLAS(cublas##L##geam, type,                                                                  \
           (cublasOperation_t transa, cublasOperation_t transb, int m, int n, const T* alpha,      \
            const T* A, int lda, const T* beta, const T* B, int ldb, T* C, int ldc),               \
           geam, m, n, alpha, {A, lda, transa}, beta, {B, ldb, transb}, {C, ldc})                  \
  POP_BLAS(cublas##L##dgmm, type,                                                                  \
           (cublasSideMode_t side, int m, int n, const T* A, int lda, const T* x, int incx, T* C,  \
            int ldc),                                                                              \
           dgmm, side, m, n, {A, lda}, {x, incx}, {C, ldc})                                        \
  POP_BLAS(cublas##L##syrk, type,                                                                  \
           (cublasFillMode_t uplo, cublasOperation_t trans, int n, int k, const T* alpha,          \
            const T* A, int lda, const T* beta, T* C, int ldc),                                    \
           syrk, {uplo}, n, k, alpha, {A, lda, trans}, beta, {C, ldc})                             \
  POP_BLAS(cublas##L##symm, type,                                                                  \
           (cublasSideMode_t side, cublasFillMode_t uplo, int m, int n, const T* alpha,            \
            const T* A, int lda, const T* B, int ldb, const T* beta, T* C, int ldc),               \
           symm, side, {uplo}, m, n, alpha, {A, lda}, {B, ldb}, beta, {C, ldc})                    \
  POP_BLAS(cublas##L##trmm, type,                                                                  \
           (cublasSideMode_t side, cublasFillMode_t uplo, cublasOperation_t trans,                 \
            cublasDiagType_t diag, int m, int n, const T* alpha, const T* A, int lda, const T* B,  \
            int ldb, T* C, int ldc),                                                               \
           trmm, side, {uplo, diag}, m, n, alpha, {A, lda, trans}, {B, ldb}, {C, ldc})             \
  POP_BLAS(cublas##L##trsv, type,                                                                  \
           (cublasFillMode_t uplo, cublasOperation_t trans, cublasDiagType_t diag, int n,          \
            const T* A, int lda, T* x, int incx),                                                  \
           trsv, {uplo, diag}, n, {A, lda, trans}, {x, incx})                                      \
  POP_BLAS(cublas##L##trsm, type,                                                                  \
           (cublasSideMode_t side, cublasFillMode_t uplo, cublasOperation_t trans,                 \
            cublasDiagType_t diag, int m, int n, const T* alpha, const T* A, int lda, T* B,        \
            int ldb),                                                                              \
           trsm, side, {uplo, diag}, m, n, alpha, {A, lda, trans}, {B, ldb})                       \
  POP_BLAS(cublas##L##getrfBatched, type,                                                          \
           (int n, T* const A[], int lda, int* pivots, int* info, int count),                      \
           getrf, n, {A, lda}, pivots, info, count)                                                \
  POP_BLAS(cublas##L##getriBatched, type,                                                          \
           (int n, const T* const A[], int lda, const int* pivots, T* const C[], int ldc,          \
            int* info, int count),                                                                 \
           getri, n, {A, lda}, pivots, {C, ldc}, info, count)                                      \
  POP_BLAS(cublas##L##getrsBatched, type,                                                          \
           (cublasOperation_t trans, int n, int nrhs, const T* const A[], int lda,                 \
            const int* pivots, T* const B[], int ldb, int* info, int count),                       \
           getrs, n, nrhs, {A, lda, trans}, pivots, {B, ldb}, info, count)

#define POP_GER(name, T, type, conjugate_y)                                                        \
  POP_BLAS(name, type,                                                                             \
           (int m, int n, const T* alpha, const T* x, int incx, const T* y, int incy, T* A,        \
            int lda),                                                                              \
           ger, m, n, alpha, {x, incx}, {y, incy}, {A, lda}, conjugate_y)

#define POP_REAL(L, T, type) POP_GER(cublas##L##ger, T, type, false)
#define POP_COMPLEX(L, T, type)                                                                    \
  POP_GER(cublas##L##geru, T, type, false)                                                         \
  POP_GER(cublas##L##gerc, T, type, true)

POP_BLAS_REAL(POP_ANY)
POP_BLAS_REAL(POP_REAL)
POP_BLAS_COMPLEX(POP_ANY)
POP_BLAS_COMPLEX(POP_COMPLEX)
// clang-format on

#undef POP_ANY
#undef POP_GER
#undef POP_REAL
#undef POP_COMPLEX
