// cuBLAS: its types, its handle, and its copies.
#pragma once

#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <library_types.h>

#define CUBLAS_VER_MAJOR 13
#define CUBLAS_VER_MINOR 1
#define CUBLAS_VER_PATCH 0
#define CUBLAS_VERSION 130100

enum cublasStatus_t {
  CUBLAS_STATUS_SUCCESS = 0,
  CUBLAS_STATUS_NOT_INITIALIZED = 1,
  CUBLAS_STATUS_ALLOC_FAILED = 3,
  CUBLAS_STATUS_INVALID_VALUE = 7,
  CUBLAS_STATUS_ARCH_MISMATCH = 8,
  CUBLAS_STATUS_MAPPING_ERROR = 11,
  CUBLAS_STATUS_EXECUTION_FAILED = 13,
  CUBLAS_STATUS_INTERNAL_ERROR = 14,
  CUBLAS_STATUS_NOT_SUPPORTED = 15,
  CUBLAS_STATUS_LICENSE_ERROR = 16,
};

// clang-format off
enum cublasOperation_t : int { CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C, CUBLAS_OP_HERMITAN = 2 };
enum cublasFillMode_t : int {
  CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER, CUBLAS_FILL_MODE_FULL,
};
enum cublasDiagType_t : int { CUBLAS_DIAG_NON_UNIT, CUBLAS_DIAG_UNIT };
enum cublasSideMode_t : int { CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT };
enum cublasPointerMode_t : int { CUBLAS_POINTER_MODE_HOST, CUBLAS_POINTER_MODE_DEVICE };
enum cublasAtomicsMode_t : int { CUBLAS_ATOMICS_NOT_ALLOWED, CUBLAS_ATOMICS_ALLOWED };

enum cublasMath_t : int {
  CUBLAS_DEFAULT_MATH, CUBLAS_TENSOR_OP_MATH, CUBLAS_PEDANTIC_MATH, CUBLAS_TF32_TENSOR_OP_MATH,
  CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16,
};

enum cublasComputeType_t : int {
  CUBLAS_COMPUTE_16F = 64, CUBLAS_COMPUTE_16F_PEDANTIC,
  CUBLAS_COMPUTE_32F = 68, CUBLAS_COMPUTE_32F_PEDANTIC,
  CUBLAS_COMPUTE_64F, CUBLAS_COMPUTE_64F_PEDANTIC,
  CUBLAS_COMPUTE_32I, CUBLAS_COMPUTE_32I_PEDANTIC,
  CUBLAS_COMPUTE_32F_FAST_16F, CUBLAS_COMPUTE_32F_FAST_16BF, CUBLAS_COMPUTE_32F_FAST_TF32 = 77,
};

#define POP_ALGO(n) CUBLAS_GEMM_ALGO##n = n, CUBLAS_GEMM_ALGO##n##_TENSOR_OP = 100 + n
enum cublasGemmAlgo_t : int {
  CUBLAS_GEMM_DEFAULT = -1, CUBLAS_GEMM_DFALT = -1, CUBLAS_GEMM_AUTOTUNE = 999,
  CUBLAS_GEMM_DEFAULT_TENSOR_OP = 99, CUBLAS_GEMM_DFALT_TENSOR_OP = 99,
  POP_ALGO(0), POP_ALGO(1), POP_ALGO(2), POP_ALGO(3), POP_ALGO(4), POP_ALGO(5), POP_ALGO(6),
  POP_ALGO(7), POP_ALGO(8), POP_ALGO(9), POP_ALGO(10), POP_ALGO(11), POP_ALGO(12), POP_ALGO(13),
  POP_ALGO(14), POP_ALGO(15), CUBLAS_GEMM_ALGO16 = 16, CUBLAS_GEMM_ALGO17, CUBLAS_GEMM_ALGO18,
  CUBLAS_GEMM_ALGO19, CUBLAS_GEMM_ALGO20, CUBLAS_GEMM_ALGO21, CUBLAS_GEMM_ALGO22,
  CUBLAS_GEMM_ALGO23,
};
#undef POP_ALGO
// clang-format on

using cublasDataType_t = cudaDataType;
using cublasHandle_t = struct cublasContext*;

cublasStatus_t cublasCreate(cublasHandle_t* handle);
cublasStatus_t cublasDestroy(cublasHandle_t handle);
cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream);
cublasStatus_t cublasGetStream(cublasHandle_t handle, cudaStream_t* stream);
cublasStatus_t cublasSetPointerMode(cublasHandle_t handle, cublasPointerMode_t mode);
cublasStatus_t cublasGetPointerMode(cublasHandle_t handle, cublasPointerMode_t* mode);
cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode);
cublasStatus_t cublasGetMathMode(cublasHandle_t handle, cublasMath_t* mode);
cublasStatus_t cublasSetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t mode);
cublasStatus_t cublasGetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t* mode);
cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, size_t bytes);
cublasStatus_t cublasGetVersion(cublasHandle_t handle, int* version);
cublasStatus_t cublasGetProperty(libraryPropertyType property, int* value);
const char* cublasGetStatusName(cublasStatus_t status);
const char* cublasGetStatusString(cublasStatus_t status);

#define POP_BLAS_V2(name) inline constexpr auto& name##_v2 = name;
POP_BLAS_V2(cublasCreate)
POP_BLAS_V2(cublasDestroy)
POP_BLAS_V2(cublasSetStream)
POP_BLAS_V2(cublasGetStream)
POP_BLAS_V2(cublasSetPointerMode)
POP_BLAS_V2(cublasGetPointerMode)
POP_BLAS_V2(cublasSetWorkspace)
POP_BLAS_V2(cublasGetVersion)

#define POP_BLAS_COPIES(Verb)                                                                  \
  cublasStatus_t cublas##Verb##Vector(int n, int size, const void* x, int incx, void* y,       \
                                      int incy);                                               \
  cublasStatus_t cublas##Verb##VectorAsync(int n, int size, const void* x, int incx, void* y,  \
                                           int incy, cudaStream_t stream);                     \
  cublasStatus_t cublas##Verb##Matrix(int rows, int columns, int size, const void* A, int lda, \
                                      void* B, int ldb);                                       \
  cublasStatus_t cublas##Verb##MatrixAsync(int rows, int columns, int size, const void* A,     \
                                           int lda, void* B, int ldb, cudaStream_t stream);
POP_BLAS_COPIES(Set)
POP_BLAS_COPIES(Get)
#undef POP_BLAS_COPIES

// Each routine exists once in the emulator, and is told the type of its numbers.
namespace pop_emulator::libraries {

struct Routine {
  const char* name;
  cublasHandle_t handle;
  cudaDataType type;
};

struct VectorArgument {
  const void* data;
  int increment;
};

struct MatrixArgument {
  const void* data;  // or an array of pointers, in a Batched call
  int64_t ld;
  cublasOperation_t operation = CUBLAS_OP_N;
  int64_t stride = 0;  // to the next of a batch
};

}  // namespace pop_emulator::libraries

// Defines `name(handle, parameters)` as a call of `routine`, with the arguments that follow.
#define POP_BLAS_LIST(...) __VA_ARGS__
#define POP_BLAS(name, type, parameters, routine, ...)                           \
  inline cublasStatus_t name(cublasHandle_t handle, POP_BLAS_LIST parameters) {  \
    return pop_emulator::libraries::routine({#name, handle, type}, __VA_ARGS__); \
  }                                                                              \
  POP_BLAS_V2(name)

#define POP_BLAS_REAL(define) define(S, float, CUDA_R_32F) define(D, double, CUDA_R_64F)
#define POP_BLAS_COMPLEX(define) \
  define(C, cuComplex, CUDA_C_32F) define(Z, cuDoubleComplex, CUDA_C_64F)
