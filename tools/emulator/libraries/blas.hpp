// What the routines of cuBLAS share: the handle, and the way from arguments to matrices.
#pragma once

#include <cublas_v2.h>

#include <optional>

#include "tools/emulator/libraries/call.hpp"

struct cublasContext {  // of cuBLASLt and cublasXt too
  cudaStream_t stream = nullptr;
  cublasPointerMode_t pointer_mode = CUBLAS_POINTER_MODE_HOST;
  cublasMath_t math_mode = CUBLAS_DEFAULT_MATH;
  cublasAtomicsMode_t atomics_mode = CUBLAS_ATOMICS_NOT_ALLOWED;
  bool is_xt = false;
};

namespace pop_emulator::libraries {

cublasStatus_t status_of(Outcome outcome);
cublasContext& context_of(const void* handle);  // or refuses it

class BlasCall {
 public:
  explicit BlasCall(Routine routine) : routine(routine), context(context_of(routine.handle)) {}

  Scalar scalar(const char* name, const void* pointer) const {
    return libraries::scalar(name, pointer, routine.type, scalars_on_device());
  }
  Matrix vector(const char* name, VectorArgument x, int64_t n) const;
  // The sizes are those of op(a), and so is what this returns.
  Matrix matrix(const char* name, MatrixArgument a, int64_t rows, int64_t columns) const;
  Matrix triangle(const char* name, MatrixArgument a, int64_t n, Triangle triangle) const;

  bool scalars_on_device() const { return context.pointer_mode == CUBLAS_POINTER_MODE_DEVICE; }
  void submit(Job job) const { submit_job(routine.name, context.stream, std::move(job)); }

  const Routine routine;
  cublasContext& context;
};

// Runs the body as part of a call, with its handle checked.
cublasStatus_t blas_call(Routine routine, const std::function<void(const BlasCall&)>& body);

Matrix operated(const Matrix& matrix, cublasOperation_t operation);
void expect_leading_dimension(const char* name, int64_t ld, int64_t least);

// c = alpha * a · b + beta * c. What a factor of 0 multiplies is not read.
void multiply_add(const Operands& operands, const Matrix& c, Number alpha, Matrix a, Matrix b,
                  Number beta, std::optional<SmallFloat> round_to = {});

// Refuses a combination that neither GemmEx nor cuBLASLt has. Returns the type of alpha and beta.
cudaDataType check_types(cublasComputeType_t compute, cudaDataType a, cudaDataType b,
                         cudaDataType c);
void check_int8_alignment(const Matrix& factor);
std::optional<SmallFloat> rounding_of(cublasComputeType_t compute, cudaDataType factors);
std::string name_of(cudaDataType type);

}  // namespace pop_emulator::libraries
