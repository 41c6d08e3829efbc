// The versions of this stage's operations, by name. versions.cpp puts them in tables.
#pragma once

#include "02_lstm_cell/gates.hpp"
#include "02_lstm_cell/matmul.hpp"
#include "02_lstm_cell/recurrence.hpp"

namespace pop {

namespace cpu {
Matmul matmul;
AddColumnSums add_column_sums;
Gates gates;
GatesBackward gates_backward;
SwapAxes swap_axes;
}  // namespace cpu

namespace gpu {
Matmul matmul_naive, matmul_tiled;
AddColumnSums add_column_sums;
Gates gates;
GatesBackward gates_backward;
SwapAxes swap_axes;
}  // namespace gpu

extern const Recurrence step_by_step;  // the plain LSTM, for both devices

// On the GPU, a matmul's factors may both be bf16, or both f16. Its sums are then still made in
// f32, and `out` may be f32 too. A matrix `plus` has the type of out; a bias that of out or of a.
namespace fast {
Matmul matmul_packed, matmul_blas, matmul_blas_in_bands, matmul_few_rows;  // CPU
Matmul matmul_registers, matmul_wide, matmul_async;                        // f32
Matmul matmul_tensor_cores;                                                // bf16
Matmul matmul_wgmma, matmul_producer, matmul_persistent, matmul_clusters;  // bf16 on Hopper
Matmul matmul_cublaslt, matmul_naive_16bit;
Accepts<Matmul> fits_hopper;  // whether hopper::multiply in fast/ takes the problem
int packed_vector_lanes();    // of the instructions that matmul_packed was compiled for

AddColumnSums add_column_sums_threads, add_column_sums_bands;
Gates gates_vectors, gates_16bit;
GatesBackward gates_backward_vectors, gates_backward_16bit;
extern const Recurrence one_input_matmul, fused_gates, persistent, persistent_tensor_cores,
    persistent_clusters;
Recurrence::Accepts persistent_accepts, persistent_tensor_cores_accepts,
    persistent_clusters_accepts;
}  // namespace fast

constexpr int64_t cublaslt_workspace_bytes = 32 << 20;  // what NVIDIA recommends for Hopper

// Operations a second in a large matmul, which keeps the tensor cores as busy as they get. It is 0
// if there is no context, or if its type is f32. Benchmarks in 16 bits are held against it.
double tensor_core_limit(Context* context);

// The matrix as it lies in memory: itself, or what it is the transposed view of.
inline Tensor as_stored(const Tensor& matrix) {
  return rows_contiguous(matrix) ? matrix : matrix.transposed();
}

// BLAS's name for the stride that is not 1. It may not be less than the contiguous size.
inline int64_t leading_dimension(const Tensor& matrix) {
  if (!rows_contiguous(matrix)) return matrix.stride(1);
  return matrix.size(0) == 1 ? matrix.size(1) : matrix.stride(0);
}

// Whether every row is made of whole, aligned pieces of 16 bytes, as wide loads need.
inline bool rows_aligned(const Tensor& matrix) {
  const int64_t piece = 16 / size_of(matrix.type);
  return reinterpret_cast<uintptr_t>(matrix.data) % 16 == 0 && matrix.stride(-1) == 1 &&
         matrix.size(-1) % piece == 0 && (matrix.rank() == 1 || matrix.stride(0) % piece == 0);
}

}  // namespace pop
