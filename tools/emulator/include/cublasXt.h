// The emulator's stand-in for NVIDIA's header of this name: a GEMM whose matrices may lie on the
// host, and for which the host waits.
#pragma once
#pragma GCC system_header
#define CUBLAS_XT_H_

#include "cublas_v2.h"

using cublasXtHandle_t = struct cublasXtContext*;
enum cublasXtPinnedMemMode_t { CUBLASXT_PINNING_DISABLED, CUBLASXT_PINNING_ENABLED };

cublasStatus_t cublasXtCreate(cublasXtHandle_t* handle);
cublasStatus_t cublasXtDestroy(cublasXtHandle_t handle);
cublasStatus_t cublasXtDeviceSelect(cublasXtHandle_t handle, int count, int devices[]);
cublasStatus_t cublasXtSetBlockDim(cublasXtHandle_t handle, int size);
cublasStatus_t cublasXtSetPinningMemMode(cublasXtHandle_t handle, cublasXtPinnedMemMode_t mode);

// clang-format off
#define POP_GEMM(L, T, type)                                                                       \
  inline cublasStatus_t cublasXt##L##gemm(                                                         \
      cublasXtHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, size_t m,       \
      size_t n, size_t k, const T* alpha, const T* A, size_t lda, const T* B, size_t ldb,          \
      const T* beta, T* C, size_t ldc) {                                                           \
    return pop_emulator::libraries::gemm(                                                          \
        {"cublasXt" #L "gemm", reinterpret_cast<cublasHandle_t>(handle), type},                    \
        {int(m), int(n), int(k), alpha, {A, int64_t(lda), transa}, {B, int64_t(ldb), transb},      \
         beta, {C, int64_t(ldc)}});                                                                \
  }
POP_BLAS_REAL(POP_GEMM)
POP_BLAS_COMPLEX(POP_GEMM)
#undef POP_GEMM
// clang-format on
