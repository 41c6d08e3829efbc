// cuBLAS stores matrices column by column, so it sees each of ours transposed. No matter: we ask it
// for outᵀ = bᵀ · aᵀ. Its "A" is therefore our b, and its "B" our a.
#include "02_lstm_cell/fast/cublaslt_plan.cuh"

#include "02_lstm_cell/matmul.hpp"
#include "02_lstm_cell/versions.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::fast::cublaslt {
namespace {

constexpr int most_candidates = 16;

void check(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw std::runtime_error(concat("cuBLASLt: ", cublasLtGetStatusString(status)));
}

template <class Handle, class Create, class... Arguments>
Owned<Handle> make(cublasStatus_t (*destroy)(Handle), Create create, Arguments... arguments) {
  Handle handle = nullptr;
  check(create(&handle, arguments...));
  return {handle, destroy};
}

template <class Value>
void set(const Owned<cublasLtMatmulDesc_t>& operation, cublasLtMatmulDescAttributes_t name,
         Value value) {
  check(cublasLtMatmulDescSetAttribute(operation.get(), name, &value, sizeof value));
}

template <class Value>
void set(const Owned<cublasLtMatmulPreference_t>& preferences,
         cublasLtMatmulPreferenceAttributes_t name, Value value) {
  check(cublasLtMatmulPreferenceSetAttribute(preferences.get(), name, &value, sizeof value));
}

struct Library {
  Owned<cublasLtHandle_t> handle = make(cublasLtDestroy, cublasLtCreate);
  Buffer workspace;
};

Owned<cublasLtMatrixLayout_t> layout(const Tensor& view, Fp8 fp8 = {}) {
  const Tensor stored = as_stored(view);
  const cudaDataType type = view.type == Type::f32    ? CUDA_R_32F
                            : view.type == Type::bf16 ? CUDA_R_16BF
                            : view.type == Type::f16  ? CUDA_R_16F
                                                      : fp8.format;
  return make(cublasLtMatrixLayoutDestroy, cublasLtMatrixLayoutCreate, type, stored.size(1),
              stored.size(0), leading_dimension(view));
}

}  // namespace

// CUBLAS_COMPUTE_32F keeps f32 matmuls in true f32. Its faster relatives round the factors.
Plan::Plan(Context& context, const Gemm& gemm)
    : operation_(make(cublasLtMatmulDescDestroy, cublasLtMatmulDescCreate, CUBLAS_COMPUTE_32F,
                      CUDA_R_32F)),
      out_(layout(gemm.out)),
      a_(layout(gemm.a, gemm.a_fp8)),
      b_(layout(gemm.b, gemm.b_fp8)),
      plus_(layout(gemm.plus ? gemm.plus : gemm.out)) {
  Library& library = context.state<Library>();
  if (!library.workspace) {
    library.workspace =
        Buffer(context, "cuBLASLt's workspace", {cublaslt_workspace_bytes}, Type::byte);
  }
  library_ = library.handle.get();
  workspace_ = library.workspace;

  set(operation_, CUBLASLT_MATMUL_DESC_TRANSA, rows_contiguous(gemm.b) ? CUBLAS_OP_N : CUBLAS_OP_T);
  set(operation_, CUBLASLT_MATMUL_DESC_TRANSB, rows_contiguous(gemm.a) ? CUBLAS_OP_N : CUBLAS_OP_T);
  if (gemm.bias) set(operation_, CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
  // The tensor cores add fp8 products with fewer bits than an f32 has. That is fine for a short
  // sum, but a long one would lose its small terms: there the library moves on to f32 as it goes.
  if (gemm.a.type == Type::byte && gemm.a.size(1) <= 4096) {
    set(operation_, CUBLASLT_MATMUL_DESC_FAST_ACCUM, int8_t{1});
  }
  point_at(gemm);

  const auto preferences = make(cublasLtMatmulPreferenceDestroy, cublasLtMatmulPreferenceCreate);
  set(preferences, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, cublaslt_workspace_bytes);
  set(preferences, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, alignment(gemm.b));
  set(preferences, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, alignment(gemm.a));
  set(preferences, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES,
      alignment(gemm.plus ? gemm.plus : gemm.out));
  set(preferences, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, alignment(gemm.out));
  if (gemm.out.type != Type::f32) {  // a sum that is split along k must not be rounded midway
    set(preferences, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
        CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
  }

  const auto suggestions = [&] {
    std::vector<cublasLtMatmulHeuristicResult_t> results(most_candidates);
    int found = 0;
    const cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(
        library_, operation_.get(), b_.get(), a_.get(), plus_.get(), out_.get(), preferences.get(),
        most_candidates, results.data(), &found);
    if (status != CUBLAS_STATUS_NOT_SUPPORTED) check(status);
    results.resize(status == CUBLAS_STATUS_SUCCESS ? found : 0);
    return results;
  };
  auto results = suggestions();

  // A workspace of a few bytes is a counter that deals out the tiles. Clearing it takes a memset
  // before every launch, about 5 µs in a graph. Without a workspace, tiles are dealt out in turn.
  if (!results.empty() && results[0].workspaceSize > 0 && results[0].workspaceSize <= 64) {
    set(preferences, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, uint64_t{0});
    if (const auto plainer = suggestions(); !plainer.empty()) {
      results = plainer;
      workspace_ = {};
    }
  }
  for (const cublasLtMatmulHeuristicResult_t& result : results) {
    if (result.state == CUBLAS_STATUS_SUCCESS) candidates.push_back(result.algo);
  }
}

void Plan::point_at(const Gemm& gemm) {
  if (gemm.a.type == Type::byte) {
    set(operation_, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, gemm.b_fp8.scale);
    set(operation_, CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, gemm.a_fp8.scale);
  }
  if (gemm.bias) set(operation_, CUBLASLT_MATMUL_DESC_BIAS_POINTER, gemm.bias.data);
}

void Plan::run(const Gemm& gemm, const cublasLtMatmulAlgo_t& kernel) {
  point_at(gemm);
  const float alpha = 1, beta = gemm.plus ? 1 : 0;
  const void* plus = gemm.plus ? gemm.plus.data : gemm.out.data;
  check(cublasLtMatmul(library_, operation_.get(), &alpha, gemm.b.data, b_.get(), gemm.a.data,
                       a_.get(), &beta, plus, plus_.get(), gemm.out.data, out_.get(), &kernel,
                       workspace_.data, workspace_.bytes(), cudaStreamPerThread));
}

}  // namespace pop::fast::cublaslt
