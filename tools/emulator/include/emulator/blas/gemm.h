// cuBLAS's GEMM, in all its forms.
#pragma once

#include "handle.h"

namespace pop_emulator::libraries {

struct GemmArguments {  // C has the routine's type
  int m, n, k;
  const void* alpha;
  MatrixArgument a, b;
  const void* beta;
  MatrixArgument c;
  int count = 1;
  bool pointer_arrays = false;
};

cublasStatus_t gemm(Routine, const GemmArguments&);
cublasStatus_t gemm_ex(Routine, const GemmArguments&, cudaDataType a, cudaDataType b,
                       cublasComputeType_t compute);
cublasStatus_t gemm_ex(Routine, const GemmArguments&, cudaDataType a, cudaDataType b,
                       cudaDataType compute);  // as it was named before CUDA 11

}  // namespace pop_emulator::libraries

// clang-format off
#define POP_SHAPE cublasOperation_t transa, cublasOperation_t transb, int m, int n, int k

#define POP_GEMM(name, T, type)                                                                    \
  POP_BLAS(name, type,                                                                             \
           (POP_SHAPE, const T* alpha, const T* A, int lda, const T* B, int ldb, const T* beta,    \
            T* C, int ldc),                                                                        \
           gemm, {m, n, k, alpha, {A, lda, transa}, {B, ldb, transb}, beta, {C, ldc}})

#define POP_GEMMS(L, T, type)                                                                      \
  POP_GEMM(cublas##L##gemm, T, type)                                                               \
  POP_BLAS(cublas##L##gemmBatched, type,                                                           \
           (POP_SHAPE, const T* alpha, const T* const A[], int lda, const T* const B[], int ldb,   \
            const T* beta, T* const C[], int ldc, int count),                                      \
           gemm, {m, n, k, alpha, {A, lda, transa}, {B, ldb, transb}, beta, {C, ldc}, count,       \
                  true})                                                                           \
  POP_BLAS(cublas##L##gemmStridedBatched, type,                                                    \
           (POP_SHAPE, const T* alpha, const T* A, int lda, long long strideA, const T* B,         \
            int ldb, long long strideB, const T* beta, T* C, int ldc, long long strideC,           \
            int count),                                                                            \
           gemm, {m, n, k, alpha, {A, lda, transa, strideA}, {B, ldb, transb, strideB}, beta,      \
                  {C, ldc, CUBLAS_OP_N, strideC}, count})

POP_BLAS_REAL(POP_GEMMS)
POP_BLAS_COMPLEX(POP_GEMMS)
POP_GEMMS(H, __half, CUDA_R_16F)
POP_GEMM(cublasCgemm3m, cuComplex, CUDA_C_32F)
POP_GEMM(cublasZgemm3m, cuDoubleComplex, CUDA_C_64F)

POP_BLAS(cublasSgemmEx, Ctype,
         (POP_SHAPE, const float* alpha, const void* A, cudaDataType Atype, int lda, const void* B,
          cudaDataType Btype, int ldb, const float* beta, void* C, cudaDataType Ctype, int ldc),
         gemm_ex, {m, n, k, alpha, {A, lda, transa}, {B, ldb, transb}, beta, {C, ldc}},
         Atype, Btype, CUBLAS_COMPUTE_32F)

#define POP_GEMMS_EX(Compute)                                                                      \
  inline cublasStatus_t cublasGemmEx(                                                              \
      cublasHandle_t handle, POP_SHAPE, const void* alpha, const void* A, cudaDataType Atype,      \
      int lda, const void* B, cudaDataType Btype, int ldb, const void* beta, void* C,              \
      cudaDataType Ctype, int ldc, Compute compute, cublasGemmAlgo_t) {                            \
    return pop_emulator::libraries::gemm_ex(                                                       \
        {"cublasGemmEx", handle, Ctype},                                                           \
        {m, n, k, alpha, {A, lda, transa}, {B, ldb, transb}, beta, {C, ldc}},                      \
        Atype, Btype, compute);                                                                    \
  }                                                                                                \
  inline cublasStatus_t cublasGemmBatchedEx(                                                       \
      cublasHandle_t handle, POP_SHAPE, const void* alpha, const void* const A[],                  \
      cudaDataType Atype, int lda, const void* const B[], cudaDataType Btype, int ldb,             \
      const void* beta, void* const C[], cudaDataType Ctype, int ldc, int count, Compute compute,  \
      cublasGemmAlgo_t) {                                                                          \
    return pop_emulator::libraries::gemm_ex(                                                       \
        {"cublasGemmBatchedEx", handle, Ctype},                                                    \
        {m, n, k, alpha, {A, lda, transa}, {B, ldb, transb}, beta, {C, ldc}, count, true},         \
        Atype, Btype, compute);                                                                    \
  }                                                                                                \
  inline cublasStatus_t cublasGemmStridedBatchedEx(                                                \
      cublasHandle_t handle, POP_SHAPE, const void* alpha, const void* A, cudaDataType Atype,      \
      int lda, long long strideA, const void* B, cudaDataType Btype, int ldb, long long strideB,   \
      const void* beta, void* C, cudaDataType Ctype, int ldc, long long strideC, int count,        \
      Compute compute, cublasGemmAlgo_t) {                                                         \
    return pop_emulator::libraries::gemm_ex(                                                       \
        {"cublasGemmStridedBatchedEx", handle, Ctype},                                             \
        {m, n, k, alpha, {A, lda, transa, strideA}, {B, ldb, transb, strideB}, beta,               \
         {C, ldc, CUBLAS_OP_N, strideC}, count},                                                   \
        Atype, Btype, compute);                                                                    \
  }
POP_GEMMS_EX(cublasComputeType_t)
POP_GEMMS_EX(cudaDataType)
// clang-format on

#undef POP_SHAPE
#undef POP_GEMM
#undef POP_GEMMS
#undef POP_GEMMS_EX
