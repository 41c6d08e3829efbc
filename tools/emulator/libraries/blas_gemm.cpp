// cuBLAS's GEMM, and the combinations of types that it has.
#include "tools/emulator/libraries/blas.hpp"

namespace pop_emulator::libraries {
namespace {

bool has_tf32_mode(const cublasContext& context) {
  return (context.math_mode & ~CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION) ==
         CUBLAS_TF32_TENSOR_OP_MATH;
}

void submit_gemm(const BlasCall& call, const GemmArguments& given, cudaDataType factors,
                 cudaDataType scalars, cublasComputeType_t compute) {
  expect_count("m", given.m);
  expect_count("n", given.n);
  expect_count("k", given.k);
  expect_count("batchCount", given.count);
  Matrix a = call.matrix("A", given.a, given.m, given.k);
  Matrix b = call.matrix("B", given.b, given.k, given.n);
  const Matrix c = call.matrix("C", given.c, given.m, given.n);
  a.type = b.type = factors;
  if (c.empty()) return;
  if (c.type == CUDA_R_32I && !given.pointer_arrays) {
    check_int8_alignment(a);
    check_int8_alignment(b);
  }
  if (compute == CUBLAS_COMPUTE_32F && has_tf32_mode(call.context)) {
    compute = CUBLAS_COMPUTE_32F_FAST_TF32;
  }
  const Scalar given_alpha = scalar("alpha", given.alpha, scalars, call.scalars_on_device());
  const Scalar given_beta = scalar("beta", given.beta, scalars, call.scalars_on_device());

  const bool is_xt = call.context.is_xt;
  const Job job = [=](Operands& operands) {
    operands.may_be_on_host = is_xt;
    const Number alpha = given_alpha.read(operands), beta = given_beta.read(operands);
    for (int index = 0; index < given.count; ++index) {
      const auto one_of = [&](const Matrix& all, int64_t stride) {
        return given.pointer_arrays ? operands.pointed_at(all, index) : all.moved(index * stride);
      };
      multiply_add(operands, one_of(c, given.c.stride), alpha, one_of(a, given.a.stride),
                   one_of(b, given.b.stride), beta, rounding_of(compute, factors));
    }
  };
  is_xt ? submit_job_and_wait(call.routine.name, nullptr, job) : call.submit(job);
}

}  // namespace

std::string name_of(cudaDataType type) {
  switch (type) {
    case CUDA_R_64F: return "fp64";
    case CUDA_R_32F: return "fp32";
    case CUDA_R_16F: return "fp16";
    case CUDA_R_16BF: return "bf16";
    case CUDA_R_8F_E4M3: return "e4m3";
    case CUDA_R_8F_E5M2: return "e5m2";
    case CUDA_R_32I: return "int32";
    case CUDA_R_8I: return "int8";
    default: return is_complex(type) ? "complex " + name_of(real_type(type)) : words(int{type});
  }
}

cudaDataType check_types(cublasComputeType_t compute, cudaDataType a, cudaDataType b,
                         cudaDataType c) {
  const bool has_16_bits = a == CUDA_R_16F || a == CUDA_R_16BF;
  bool exists = false;
  cudaDataType scalars = c;
  switch (compute) {
    case CUBLAS_COMPUTE_16F:
    case CUBLAS_COMPUTE_16F_PEDANTIC: exists = a == CUDA_R_16F && c == a; break;
    case CUBLAS_COMPUTE_32I:
    case CUBLAS_COMPUTE_32I_PEDANTIC: exists = a == CUDA_R_8I && c == CUDA_R_32I; break;
    case CUBLAS_COMPUTE_64F:
    case CUBLAS_COMPUTE_64F_PEDANTIC: exists = real_type(a) == CUDA_R_64F && c == a; break;
    case CUBLAS_COMPUTE_32F:
    case CUBLAS_COMPUTE_32F_PEDANTIC:
    case CUBLAS_COMPUTE_32F_FAST_16F:
    case CUBLAS_COMPUTE_32F_FAST_16BF:
    case CUBLAS_COMPUTE_32F_FAST_TF32:
      exists = c == a ? has_16_bits || real_type(a) == CUDA_R_32F
                      : c == CUDA_R_32F && (has_16_bits || a == CUDA_R_8I);
      scalars = is_complex(c) ? c : CUDA_R_32F;
  }
  if (exists && a == b) return scalars;
  unsupported(
      words("has no kernel for ", name_of(a), " times ", name_of(b), " into ", name_of(c),
            " with this compute type"),
      "A and B have one type, and C has that or the type of the sums. CUBLAS_COMPUTE_32F "
      "takes fp32, fp16, bf16 and int8; 16F takes fp16, 32I int8, and 64F doubles. For fp8, "
      "use cublasLtMatmul.");
}

void check_int8_alignment(const Matrix& factor) {
  const int64_t ld = std::max(factor.down, factor.across);
  if (ld % 4 == 0 && reinterpret_cast<uintptr_t>(factor.data) % 4 == 0) return;
  unsupported(words("has no int8 kernel for the alignment of ", factor.name),
              "The addresses and leading dimensions of A and B must be multiples of 4.");
}

// Tensor cores for tf32 and bf16 came with sm_80. An older GPU keeps the factors as they are.
std::optional<SmallFloat> rounding_of(cublasComputeType_t compute, cudaDataType factors) {
  if (real_type(factors) != CUDA_R_32F) return {};
  if (compute == CUBLAS_COMPUTE_32F_FAST_16F) return SmallFloat::f16;
  if (model().architecture < 80) return {};
  if (compute == CUBLAS_COMPUTE_32F_FAST_16BF) return SmallFloat::bf16;
  if (compute == CUBLAS_COMPUTE_32F_FAST_TF32) return SmallFloat::tf32;
  return {};
}

cublasStatus_t gemm(Routine routine, const GemmArguments& given) {
  return blas_call(routine, [&](const BlasCall& call) {
    submit_gemm(call, given, routine.type, routine.type, CUBLAS_COMPUTE_32F);
  });
}

cublasStatus_t gemm_ex(Routine routine, const GemmArguments& given, cudaDataType a, cudaDataType b,
                       cublasComputeType_t compute) {
  return blas_call(routine, [&](const BlasCall& call) {
    submit_gemm(call, given, a, check_types(compute, a, b, routine.type), compute);
  });
}

cublasStatus_t gemm_ex(Routine routine, const GemmArguments& given, cudaDataType a, cudaDataType b,
                       cudaDataType compute) {
  switch (real_type(compute)) {
    case CUDA_R_16F: return gemm_ex(routine, given, a, b, CUBLAS_COMPUTE_16F);
    case CUDA_R_32F: return gemm_ex(routine, given, a, b, CUBLAS_COMPUTE_32F);
    case CUDA_R_64F: return gemm_ex(routine, given, a, b, CUBLAS_COMPUTE_64F);
    case CUDA_R_32I: return gemm_ex(routine, given, a, b, CUBLAS_COMPUTE_32I);
    default: return gemm_ex(routine, given, a, b, cublasComputeType_t{});
  }
}

}  // namespace pop_emulator::libraries
