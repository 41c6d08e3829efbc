// From cuBLASLt's descriptors to a matmul, if the library has a kernel for it.
#include "tools/emulator/libraries/lt_matmul.hpp"

namespace pop_emulator::libraries {
namespace {

struct Descriptors {
  cublasLtMatmulDesc_t operation;
  cublasLtMatrixLayout_t a, b, c, d;

  template <class Value>
  Value get(cublasLtMatmulDescAttributes_t attribute) const {
    Value value;
    memcpy(&value, &operation->slots[attribute], sizeof value);
    return value;
  }

  Matrix array_at(const char* name, cublasLtMatmulDescAttributes_t attribute, int64_t count = 1,
                  cudaDataType type = CUDA_R_32F) const {
    return array(name, get<void*>(attribute), type, count);
  }

  cudaDataType type_or(cublasLtMatmulDescAttributes_t attribute, cudaDataType otherwise) const {
    return get<int>(attribute) == -1 ? otherwise : get<cudaDataType>(attribute);
  }
};

bool is_row_major(cublasLtMatrixLayout_t layout) {
  return layout->slots[CUBLASLT_MATRIX_LAYOUT_ORDER] == CUBLASLT_ORDER_ROW;
}

int batch_count(cublasLtMatrixLayout_t layout) {
  return static_cast<int>(layout->slots[CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT]);
}

Batch batch_of(const char* name, cublasLtMatrixLayout_t layout, cublasOperation_t operation) {
  const auto get = [&](int attribute) { return static_cast<int64_t>(layout->slots[attribute]); };
  Matrix stored = {name,
                   nullptr,
                   static_cast<cudaDataType>(get(CUBLASLT_MATRIX_LAYOUT_TYPE)),
                   get(CUBLASLT_MATRIX_LAYOUT_ROWS),
                   get(CUBLASLT_MATRIX_LAYOUT_COLS),
                   1,
                   get(CUBLASLT_MATRIX_LAYOUT_LD)};
  expect_count("a size", std::min(stored.rows, stored.columns));
  if (is_row_major(layout)) std::swap(stored.rows, stored.columns);
  const bool repeats_a_column = stored.across == 0 && name == std::string("C");
  if (!repeats_a_column) expect_leading_dimension(name, stored.across, stored.rows);
  if (is_row_major(layout)) stored = stored.transposed();
  return {operated(stored, operation), get(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET)};
}

void check_shapes(const LtMatmul& matmul, const Descriptors& given) {
  const Matrix &a = matmul.a.first, &b = matmul.b.first, &c = matmul.c.first, &d = matmul.d.first;
  const auto shape = [](const Matrix& matrix) { return words(matrix.rows, " x ", matrix.columns); };
  if (a.columns != b.rows || a.rows != d.rows || b.columns != d.columns || shape(c) != shape(d)) {
    invalid(
        words("is given ", shape(a), " times ", shape(b), " plus ", shape(c), " into ", shape(d)),
        "These are the shapes after TRANSA and TRANSB, and they must be m x k, k x n, m x n and "
        "m x n. A layout describes its matrix as it is stored, before any transposition.");
  }
  expect_count("a batch count", matmul.count);
  for (const cublasLtMatrixLayout_t layout : {given.a, given.b, given.c}) {
    if (batch_count(layout) == matmul.count) continue;
    invalid("is given layouts with different batch counts",
            "Set the same count in all four. A stride of 0 uses one matrix for the whole batch.");
  }
}

void check_fp8(const LtMatmul& matmul, cublasComputeType_t compute) {
  const Matrix &a = matmul.a.first, &b = matmul.b.first, &c = matmul.c.first, &d = matmul.d.first;
  if (model().architecture < 89) {
    unsupported("has no fp8 kernel for this GPU", "They begin with sm_89. Try --arch sm_90a.");
  }
  const bool factors_fit = is_fp8(b.type) && (a.type == CUDA_R_8F_E4M3 || b.type == CUDA_R_8F_E4M3);
  const bool c_has_16_bits = c.type == CUDA_R_16F || c.type == CUDA_R_16BF;
  const bool results_fit =
      is_fp8(d.type) ? c_has_16_bits : d.type == c.type && (c_has_16_bits || c.type == CUDA_R_32F);
  if (!factors_fit || !results_fit || compute != CUBLAS_COMPUTE_32F) {
    unsupported(
        "has no fp8 kernel for these types",
        "A and B are fp8, and not both e5m2. C is fp16, bf16 or fp32, and D is the same, or "
        "fp8 with a C of 16 bits. The compute type is CUBLAS_COMPUTE_32F.");
  }
  if (a.across != 1 || b.down != 1) {
    unsupported("has no fp8 kernel for these transpositions",
                "Both factors must lie along k: set TRANSA to CUBLAS_OP_T, and leave TRANSB.");
  }
  const int64_t size = bytes_of(d.type);
  for (const int64_t bytes : {a.columns, a.down, b.across, d.rows * size, d.across * size}) {
    if (bytes % 16 == 0 || bytes == size) continue;
    unsupported("has no fp8 kernel for these sizes",
                "Each column and each leading dimension must be a multiple of 16 bytes.");
  }
}

void check_lt_types(const LtMatmul& matmul, cublasComputeType_t compute) {
  const Matrix &a = matmul.a.first, &b = matmul.b.first, &c = matmul.c.first, &d = matmul.d.first;
  cudaDataType scalars = CUDA_R_32F;
  if (is_fp8(a.type)) {
    check_fp8(matmul, compute);
  } else if (c.type != d.type) {
    unsupported("is given different types for C and D", "Only fp8 kernels allow that.");
  } else if (d.type == CUDA_R_8I) {  // from sums of 32 bits, which floats scale
    check_types(compute, a.type, b.type, CUDA_R_32I);
  } else {
    scalars = check_types(compute, a.type, b.type, d.type);
  }
  if (a.type == CUDA_R_8I && d.type != CUDA_R_32F) {
    check_int8_alignment(a);
    check_int8_alignment(b);
  }
  if (matmul.scalars != scalars) {
    invalid(words("is given the scale type ", name_of(matmul.scalars), ", and needs ",
                  name_of(scalars)),
            "That is the type of alpha and beta. It follows the compute type, not the matrices.");
  }
}

void describe_epilogue(LtMatmul& matmul, const Descriptors& given) {
  const Epilogue epilogue = matmul.epilogue = {given.get<int>(CUBLASLT_MATMUL_DESC_EPILOGUE)};
  const Matrix& d = matmul.d.first;
  if (epilogue.bits != CUBLASLT_EPILOGUE_DEFAULT &&
      (is_row_major(given.d) || is_complex(d.type) || d.type == CUDA_R_32I)) {
    unsupported("has no epilogue for this D",
                "An epilogue needs a column-major D, neither complex nor int32. Describe each "
                "row-major matrix as its column-major transpose, and swap A and B.");
  }

  cudaDataType bias_type = d.type == CUDA_R_8I ? CUDA_R_32F : d.type;
  if (is_fp8(matmul.a.first.type)) {
    bias_type = matmul.c.first.type == CUDA_R_16F ? CUDA_R_16F : CUDA_R_16BF;
  }
  matmul.bias = {given.array_at("the bias", CUBLASLT_MATMUL_DESC_BIAS_POINTER,
                                epilogue.sums_b() ? d.columns : d.rows,
                                given.type_or(CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, bias_type)),
                 given.get<int64_t>(CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE)};
  if (!epilogue.has_aux()) return;

  const auto ld = given.get<int64_t>(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD);
  if (ld < d.rows || ld % (epilogue.has_mask() ? 128 : 8) != 0) {
    invalid(words("is given an EPILOGUE_AUX_LD of ", ld, " for ", d.rows, " rows"),
            "It must cover the rows of D, and be a multiple of 8 for GELU, or of 128 for ReLU, "
            "where it counts bits.");
  }
  const int64_t unit = epilogue.has_mask() ? 8 : 1;
  const cudaDataType type = given.type_or(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE, d.type);
  matmul.aux = {
      {"the auxiliary matrix", given.get<void*>(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER),
       epilogue.has_mask() ? CUDA_R_8U : type, (d.rows + unit - 1) / unit, d.columns, 1, ld / unit},
      given.get<int64_t>(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE) / unit};
}

void describe_scales(LtMatmul& matmul, const Descriptors& given) {
  const Matrix& d = matmul.d.first;
  const auto count = [&](cublasLtMatmulDescAttributes_t mode, int64_t length) {
    return given.get<int>(mode) == CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F ? length : 1;
  };
  matmul.scale_a = given.array_at("A's scale", CUBLASLT_MATMUL_DESC_A_SCALE_POINTER,
                                  count(CUBLASLT_MATMUL_DESC_A_SCALE_MODE, d.rows));
  matmul.scale_b = given.array_at("B's scale", CUBLASLT_MATMUL_DESC_B_SCALE_POINTER,
                                  count(CUBLASLT_MATMUL_DESC_B_SCALE_MODE, d.columns));
  matmul.scale_c = given.array_at("C's scale", CUBLASLT_MATMUL_DESC_C_SCALE_POINTER);
  matmul.scale_d = given.array_at("D's scale", CUBLASLT_MATMUL_DESC_D_SCALE_POINTER);
  matmul.largest_d = given.array_at("D's amax", CUBLASLT_MATMUL_DESC_AMAX_D_POINTER);
  matmul.scale_aux = given.array_at("aux's scale", CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_SCALE_POINTER);
  matmul.largest_aux = given.array_at("aux's amax", CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_AMAX_POINTER);
  if (!is_fp8(matmul.a.first.type) &&
      (matmul.scale_a.data || matmul.scale_b.data || matmul.scale_c.data || matmul.scale_d.data)) {
    invalid("is given a scale for factors that are not fp8", "Fold it into alpha or beta.");
  }
}

LtMatmul describe(const void* handle, Descriptors given) {
  context_of(handle);
  if (!given.c) given.c = given.d;
  if (!given.operation || !given.a || !given.b || !given.d) {
    invalid("is given a null descriptor", "Create the operation and its layouts first.");
  }
  LtMatmul matmul{};
  matmul.count = batch_count(given.d);
  matmul.a = batch_of("A", given.a, given.get<cublasOperation_t>(CUBLASLT_MATMUL_DESC_TRANSA));
  matmul.b = batch_of("B", given.b, given.get<cublasOperation_t>(CUBLASLT_MATMUL_DESC_TRANSB));
  matmul.c = batch_of("C", given.c, CUBLAS_OP_N);
  matmul.d = batch_of("D", given.d, CUBLAS_OP_N);
  if (given.get<int>(CUBLASLT_MATMUL_DESC_TRANSC) != CUBLAS_OP_N) {
    unsupported("is to transpose C", "Only A and B can be transposed.");
  }
  check_shapes(matmul, given);

  const auto compute = given.get<cublasComputeType_t>(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE);
  matmul.scalars = given.get<cudaDataType>(CUBLASLT_MATMUL_DESC_SCALE_TYPE);
  matmul.round_to = rounding_of(compute, matmul.a.first.type);
  check_lt_types(matmul, compute);
  const auto mode = given.get<cublasLtPointerMode_t>(CUBLASLT_MATMUL_DESC_POINTER_MODE);
  if (mode > CUBLASLT_POINTER_MODE_DEVICE && matmul.a.first.type == CUDA_R_32F) {
    unsupported("is given a vector for alpha, with factors in fp32", "Scale the rows in a kernel.");
  }
  describe_epilogue(matmul, given);
  describe_scales(matmul, given);
  return matmul;
}

void take_scalars(LtMatmul& matmul, const Descriptors& given, const void* alpha, const void* beta) {
  const auto mode = given.get<cublasLtPointerMode_t>(CUBLASLT_MATMUL_DESC_POINTER_MODE);
  const bool on_device = mode == CUBLASLT_POINTER_MODE_DEVICE;
  const int64_t m = matmul.d.first.rows;
  if (mode == CUBLASLT_POINTER_MODE_HOST || on_device) {
    matmul.alpha = scalar("alpha", alpha, matmul.scalars, on_device);
  } else {
    matmul.alpha = {{1}};
    matmul.alphas = {array("alpha", alpha, matmul.scalars, m),
                     given.get<int64_t>(CUBLASLT_MATMUL_DESC_ALPHA_VECTOR_BATCH_STRIDE)};
  }
  if (mode == CUBLASLT_POINTER_MODE_DEVICE_VECTOR) {
    matmul.beta = {{1}};
    matmul.betas = {array("beta", beta, matmul.scalars, m)};
  } else if (mode != CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO) {
    matmul.beta = scalar("beta", beta, matmul.scalars, on_device);
  }
}

// Asking is no fault, so a matmul that has no kernel is no finding here.
cublasStatus_t look_for_kernel(const char* call, const void* handle, const Descriptors& given,
                               cublasLtMatmulHeuristicResult_t* result) {
  return status_of(library_call(call, [&] {
    expect_on_host("the result", result);
    try {
      describe(handle, given);
    } catch (const Refusal& refusal) {
      if (refusal.outcome == Outcome::unsupported) throw Outcome::unsupported;
      throw;
    }
    *result = {{}, 0, CUBLAS_STATUS_SUCCESS, 1, {}};
  }));
}

}  // namespace
}  // namespace pop_emulator::libraries

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t handle,
                                              cublasLtMatmulDesc_t operation,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t preference, int wanted,
                                              cublasLtMatmulHeuristicResult_t results[],
                                              int* found) {
  if (!preference || wanted < 1 || !found) return CUBLAS_STATUS_INVALID_VALUE;
  const cublasStatus_t status =
      pop_emulator::libraries::look_for_kernel(__func__, handle, {operation, a, b, c, d}, results);
  *found = status == CUBLAS_STATUS_SUCCESS;
  return status;
}

cublasStatus_t cublasLtMatmulAlgoCheck(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation,
                                       cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                       cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                       const cublasLtMatmulAlgo_t*,
                                       cublasLtMatmulHeuristicResult_t* result) {
  return pop_emulator::libraries::look_for_kernel(__func__, handle, {operation, a, b, c, d},
                                                  result);
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation,
                              const void* alpha, const void* A, cublasLtMatrixLayout_t a,
                              const void* B, cublasLtMatrixLayout_t b, const void* beta,
                              const void* C, cublasLtMatrixLayout_t c, void* D,
                              cublasLtMatrixLayout_t d, const cublasLtMatmulAlgo_t*, void*, size_t,
                              cudaStream_t stream) {
  using namespace pop_emulator::libraries;
  const char* const call = __func__;
  return status_of(library_call(call, [&] {
    const Descriptors given = {operation, a, b, c, d};
    LtMatmul matmul = describe(handle, given);
    take_scalars(matmul, given, alpha, beta);
    matmul.a.first = matmul.a.first.at(A);
    matmul.b.first = matmul.b.first.at(B);
    matmul.c.first = matmul.c.first.at(C);
    matmul.d.first = matmul.d.first.at(D);
    if (matmul.d.first.empty()) return;
    submit_job(call, stream, [=](const Operands& operands) { run_matmul(operands, matmul); });
  }));
}
