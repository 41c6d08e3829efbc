// cuBLAS, level 1.
#pragma once

#include "handle.h"

namespace pop_emulator::libraries {

enum class Summary { absolute_sum, norm, largest_at, smallest_at };

cublasStatus_t axpy(Routine, int n, const void* alpha, VectorArgument x, VectorArgument y);
cublasStatus_t scal(Routine, int n, const void* alpha, cudaDataType alpha_type, VectorArgument x);
cublasStatus_t copy(Routine, int n, VectorArgument x, VectorArgument y);
cublasStatus_t swap(Routine, int n, VectorArgument x, VectorArgument y);
cublasStatus_t rot(Routine, int n, VectorArgument x, VectorArgument y, const void* c,
                   const void* s);
cublasStatus_t dot(Routine, int n, VectorArgument x, VectorArgument y, void* result,
                   bool conjugate_x = false);
cublasStatus_t summarise(Routine, Summary summary, int n, VectorArgument x, void* result);

}  // namespace pop_emulator::libraries

// clang-format off
#define POP_ANY(L, T, type)                                                                       \
  POP_BLAS(cublas##L##axpy, type, (int n, const T* alpha, const T* x, int incx, T* y, int incy),  \
           axpy, n, alpha, {x, incx}, {y, incy})                                                  \
  POP_BLAS(cublas##L##scal, type, (int n, const T* alpha, T* x, int incx),                        \
           scal, n, alpha, type, {x, incx})                                                       \
  POP_BLAS(cublas##L##copy, type, (int n, const T* x, int incx, T* y, int incy),                  \
           copy, n, {x, incx}, {y, incy})                                                         \
  POP_BLAS(cublas##L##swap, type, (int n, T* x, int incx, T* y, int incy),                        \
           swap, n, {x, incx}, {y, incy})

#define POP_DOT(name, T, type, conjugate_x)                                                       \
  POP_BLAS(name, type, (int n, const T* x, int incx, const T* y, int incy, T* result),            \
           dot, n, {x, incx}, {y, incy}, result, conjugate_x)

#define POP_REAL(L, T, type)                                                                      \
  POP_DOT(cublas##L##dot, T, type, false)                                                         \
  POP_BLAS(cublas##L##rot, type, (int n, T* x, int incx, T* y, int incy, const T* c, const T* s), \
           rot, n, {x, incx}, {y, incy}, c, s)

#define POP_COMPLEX(L, T, type)                                                                   \
  POP_DOT(cublas##L##dotu, T, type, false)                                                        \
  POP_DOT(cublas##L##dotc, T, type, true)

#define POP_SUMMARY(name, summary, T, type, Result)                                               \
  POP_BLAS(name, type, (int n, const T* x, int incx, Result* result),                             \
           summarise, pop_emulator::libraries::Summary::summary, n, {x, incx}, result)

#define POP_SUMMARIES(letters, letter, T, type, Real)                                             \
  POP_SUMMARY(cublas##letters##asum, absolute_sum, T, type, Real)                                 \
  POP_SUMMARY(cublas##letters##nrm2, norm, T, type, Real)                                         \
  POP_SUMMARY(cublasI##letter##amax, largest_at, T, type, int)                                    \
  POP_SUMMARY(cublasI##letter##amin, smallest_at, T, type, int)

POP_BLAS_REAL(POP_ANY)
POP_BLAS_REAL(POP_REAL)
POP_BLAS_COMPLEX(POP_ANY)
POP_BLAS_COMPLEX(POP_COMPLEX)
POP_SUMMARIES(S, s, float, CUDA_R_32F, float)
POP_SUMMARIES(D, d, double, CUDA_R_64F, double)
POP_SUMMARIES(Sc, c, cuComplex, CUDA_C_32F, float)
POP_SUMMARIES(Dz, z, cuDoubleComplex, CUDA_C_64F, double)
POP_BLAS(cublasCsscal, CUDA_C_32F, (int n, const float* alpha, cuComplex* x, int incx),
         scal, n, alpha, CUDA_R_32F, {x, incx})
POP_BLAS(cublasZdscal, CUDA_C_64F, (int n, const double* alpha, cuDoubleComplex* x, int incx),
         scal, n, alpha, CUDA_R_64F, {x, incx})
// clang-format on

#undef POP_ANY
#undef POP_DOT
#undef POP_REAL
#undef POP_COMPLEX
#undef POP_SUMMARY
#undef POP_SUMMARIES
