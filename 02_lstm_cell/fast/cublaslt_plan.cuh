// A plan is one kind of matmul as cuBLASLt wants it described, and the kernel to make it with.
#pragma once

#include <cublasLt.h>

#include <memory>
#include <vector>

#include "02_lstm_cell/versions.hpp"
#include "common/buffer.hpp"

namespace pop::fast::cublaslt {

// For a factor of single bytes: which eight-bit format they have, and what to multiply them by.
struct Fp8 {
  cudaDataType format = CUDA_R_8F_E4M3;
  const float* scale = nullptr;
};

// out = a · b + plus + bias
struct Gemm {
  Tensor out, a, b;
  Tensor plus = {};  // [m, n]
  Tensor bias = {};  // [n]
  Fp8 a_fp8 = {}, b_fp8 = {};
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cublasStatus_t (*)(Handle)>;

class Plan {
 public:
  Plan(Context& context, const Gemm& gemm);

  // The kernels that the library's heuristic suggests, best guess first. There may be none.
  std::vector<cublasLtMatmulAlgo_t> candidates;

  // The matmul must be like the planned one in all but its addresses.
  void run(const Gemm& gemm, const cublasLtMatmulAlgo_t& kernel);

 private:
  void point_at(const Gemm& gemm);

  cublasLtHandle_t library_;
  Tensor workspace_;
  Owned<cublasLtMatmulDesc_t> operation_;
  Owned<cublasLtMatrixLayout_t> out_, a_, b_, plus_;
};

// By a plan that the context keeps. Returns false, having done nothing, if there is no kernel.
bool try_to_run(Context& context, const Gemm& gemm);

// Moves to the front the fastest of the candidates that give the same bits as the first.
void tune(Context& context, Plan& plan, const Gemm& gemm);

// The largest power of two, up to 16, that divides the tensor's address.
inline uint32_t alignment(const Tensor& tensor) {
  const auto address = reinterpret_cast<uintptr_t>(tensor.data) | 16;
  return address & -address;
}

}  // namespace pop::fast::cublaslt
