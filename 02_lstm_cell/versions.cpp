// This stage's operations: what each asks of its arguments, its versions, and what each one takes.
#include "02_lstm_cell/versions.hpp"

#include <algorithm>

#include "common/flavour.hpp"

namespace pop {
namespace {

bool check_matmul(Context&, Tensor out, Tensor a, Tensor b, Tensor plus) {
  expect(a.rank() == 2 && b.rank() == 2 && a.size(1) == b.size(0) &&
             out.shape == Shape{a.size(0), b.size(1)},
         "cannot multiply ", a.shape, " by ", b.shape, " into ", out.shape);
  expect(!plus || plus.shape == out.shape || plus.shape == Shape{out.size(1)}, "cannot add ",
         plus.shape, " to a matmul of shape ", out.shape);

  expect(rows_contiguous(out) && (!plus || rows_contiguous(plus)),
         "a matmul's result, and what is added to it, should have contiguous rows");
  for (const Tensor& factor : {a, b}) {
    expect(rows_contiguous(factor) || rows_contiguous(factor.transposed()),
           "a matmul's factors should have contiguous rows or contiguous columns");
    expect(out.count() == 0 || factor.data != out.data, "a matmul cannot overwrite its factor");
  }

  if (plus && plus.data == out.data && out.count() > 0 && out.size(0) > 1) {
    expect(plus.rank() == 2 && plus.stride(0) == out.stride(0),
           "what is added to a matmul may be its result, but no other view of that memory");
  }

  expect(a.type == b.type && (out.type == a.type || out.type == Type::f32), "cannot multiply ",
         a.type, " by ", b.type, " into ", out.type);
  expect(!plus || plus.type == out.type || (plus.rank() == 1 && plus.type == a.type), "cannot add ",
         plus.type, " to a matmul in ", out.type);

  const bool accumulates = plus && plus.data == out.data;
  if (out.count() == 0 || (a.size(1) == 0 && accumulates)) return false;
  expect(a.size(1) > 0, "a matmul's factors cannot be empty");
  return true;
}

bool check_column_sums(Context&, Tensor sums, Tensor matrix) {
  expect(matrix.rank() == 2 && rows_contiguous(matrix),
         "column sums need a matrix with contiguous rows");
  expect_shape("sums", sums, {matrix.size(1)});
  expect(sums.type == Type::f32, "column sums are kept in f32, not ", sums.type);
  return matrix.count() > 0;
}

bool check_gates(Context&, const LstmState& state, Tensor sums, Tensor cell_before) {
  const int64_t batch = cell_before.size(0), width = cell_before.size(-1);
  expect_shape("the cell before a step", cell_before, {batch, width});
  expect_shape("the gates' sums", sums, {batch, 4 * width});
  expect_shape("the hidden state", state.hidden, {batch, width});
  expect_shape("the cell", state.cell, {batch, width});
  return true;
}

bool check_gates_backward(Context& context, Tensor d_sums, const LstmState& d_state,
                          Tensor d_output, Tensor sums, Tensor cell_before) {
  expect_shape("d_sums", d_sums, sums.shape);
  expect_shape("d_output", d_output, cell_before.shape);
  expect(d_sums.type == d_output.type, "d_sums and d_output should have the same type");
  return check_gates(context, d_state, sums, cell_before);
}

bool check_swap_axes(Context&, Tensor out, Tensor in) {
  expect_shape("the source of swap_axes", in, {in.size(0), in.size(1), in.size(2)});
  expect_shape("the result of swap_axes", out, {in.size(1), in.size(0), in.size(2)});
  expect(out.type == in.type && in.type != Type::byte, "cannot swap ", in.type, " into ", out.type);
  if (in.count() == 0) return false;
  expect(out.data != in.data || out.size(0) == 1 || out.size(1) == 1,
         "swap_axes cannot overwrite its source");
  return true;
}

// A grid is at most 65,535 blocks high, so a taller matmul is made in bands of this many rows.
constexpr int64_t band_rows = 1 << 19;

bool too_tall(const Context&, Tensor out, Tensor, Tensor, Tensor) {
  return out.size(0) > band_rows;
}

[[maybe_unused]] void in_bands(Context& context, Tensor out, Tensor a, Tensor b, Tensor plus) {
  for (int64_t first = 0; first < out.size(0); first += band_rows) {
    const int64_t rows = std::min(band_rows, out.size(0) - first);
    const auto band = [&](Tensor x) { return x.rank() < 2 ? x : x.slice(0, first, rows); };
    matmul(context, band(out), band(a), b, band(plus));
  }
}

bool in_f32(const Context&, Tensor, Tensor a, Tensor, Tensor) { return a.type == Type::f32; }

int64_t largest_size(const Tensor& out, const Tensor& a, const Tensor& b) {
  return std::max({out.size(0), out.size(1), a.size(1), leading_dimension(out),
                   leading_dimension(a), leading_dimension(b)});
}

// BLAS and most of the rungs count rows and columns in an int. The margin is for rounding up.
bool sizes_fit_an_int(const Tensor& out, const Tensor& a, const Tensor& b) {
  return largest_size(out, a, b) < 1 << 30;
}

// Its sizes are declared with 64 bits, but only those that fit in 32 are promised to work.
bool fits_cublaslt(const Context&, Tensor out, Tensor a, Tensor b, Tensor) {
  return largest_size(out, a, b) <= INT32_MAX;
}

bool has_few_rows(const Context&, Tensor, Tensor a, Tensor, Tensor) {
  return a.type == Type::f32 && a.size(0) <= 4 && rows_contiguous(a);
}

[[maybe_unused]] bool fits_blas(const Context&, Tensor out, Tensor a, Tensor b, Tensor) {
  return a.type == Type::f32 && sizes_fit_an_int(out, a, b);
}

// Compiled for wide vectors, ours keeps up with OpenBLAS. And it is far ahead of an OpenBLAS that
// is older than the CPU, or that has threads of its own, which fight OpenMP's for the cores.
bool packed_gains(const Context&, Tensor, Tensor a, Tensor, Tensor) {
#ifdef POP_HAS_BLAS
  if (fast::packed_vector_lanes() < 8) return false;
#endif
  return a.type == Type::f32;
}

// A block of rung 1 or 2 works on 128 × 128 elements, however few of them exist.
template <Accepts<Matmul>* suits>
bool large(const Context& context, Tensor out, Tensor a, Tensor b, Tensor plus) {
  return out.count() >= 64 * 64 && suits(context, out, a, b, plus);
}

// The rungs with wide loads stay short by taking one type, and no transposed or unaligned view.
template <Type type, int architecture>
bool aligned(const Context& context, Tensor out, Tensor a, Tensor b, Tensor plus) {
  const auto suits = [](const Tensor& x) { return x.type == type && rows_aligned(x); };
  return context.architecture() >= architecture && suits(out) && suits(a) && suits(b) &&
         (!plus || suits(plus)) && sizes_fit_an_int(out, a, b);
}

bool left_over_in_16_bits(const Context& context, Tensor out, Tensor a, Tensor b, Tensor plus) {
  return is_16_bit(a.type) && !aligned<Type::bf16, 80>(context, out, a, b, plus);
}

bool aligned_on_hopper(const Context& context, Tensor out, Tensor a, Tensor b, Tensor plus) {
  return context.hopper() && aligned<Type::bf16, 90>(context, out, a, b, plus);
}

bool in_16_bits(const Context&, const LstmState& after, Tensor, Tensor) {
  return is_16_bit(after.hidden.type);
}
bool in_16_bits(const Context&, Tensor d_sums, const LstmState&, Tensor, Tensor, Tensor) {
  return is_16_bit(d_sums.type);
}

// Fusing saves launches, and pays for it with a simpler matmul. That is a gain for small steps.
bool small_steps_in_f32(const Context& context, const LstmShape& shape) {
  return context.type() == Type::f32 && shape.batch * shape.width * shape.width <= 1 << 23;
}

}  // namespace

bool fast::fits_hopper(const Context& context, Tensor out, Tensor a, Tensor b, Tensor plus) {
  return aligned_on_hopper(context, out, a, as_stored(b), plus);
}

const Versions<Matmul>& matmul_versions() {
  using namespace fast;
  static const Versions<Matmul> versions{
      "matmul",
      {{"reference", Path::cpu_plain, cpu::matmul, in_f32},
#ifdef POP_HAS_BLAS
       {"OpenBLAS", Path::cpu_fast, matmul_blas, fits_blas},
       {"BLAS in bands", Path::cpu_fast, matmul_blas_in_bands, fits_blas},
#endif
       {"packed tiles", Path::cpu_fast, matmul_packed, packed_gains},
       {"few rows", Path::cpu_fast, matmul_few_rows, has_few_rows},
       {"naive", Path::gpu_plain, IF_GPU(gpu::matmul_naive), in_f32},
       {"tiled", Path::gpu_plain, IF_GPU_F32(gpu::matmul_tiled)},
       {"naive in 16 bits", Path::gpu_fast, IF_CUDA(matmul_naive_16bit), left_over_in_16_bits},
       {"1 register tiles", Path::gpu_fast, IF_CUDA(matmul_registers), large<in_f32>},
       {"2 wide loads", Path::gpu_fast, IF_CUDA(matmul_wide), large<aligned<Type::f32, 0>>},
       {"3 asynchronous copies", Path::gpu_fast, IF_CUDA(matmul_async), aligned<Type::f32, 80>},
       {"4 tensor cores", Path::gpu_fast, IF_CUDA(matmul_tensor_cores), aligned<Type::bf16, 80>},
       {"5 TMA and wgmma", Path::gpu_fast, IF_HOPPER(matmul_wgmma), aligned_on_hopper},
       {"6 producer warp", Path::gpu_fast, IF_HOPPER(matmul_producer), aligned_on_hopper},
       {"7 persistent", Path::gpu_fast, IF_HOPPER(matmul_persistent), aligned_on_hopper},
       {"8 clusters", Path::gpu_fast, IF_HOPPER(matmul_clusters), fits_hopper},
       {"cuBLASLt", Path::gpu_fast, IF_CUDA(matmul_cublaslt), fits_cublaslt},
       {"in bands", Path::gpu_plain, IF_GPU(in_bands), too_tall}},
      check_matmul};
  return versions;
}

const Versions<AddColumnSums>& add_column_sums_versions() {
  static const Versions<AddColumnSums> versions{
      "column sums",
      {{"reference", Path::cpu_plain, cpu::add_column_sums},
       {"threads", Path::cpu_fast, fast::add_column_sums_threads},
       {"plain", Path::gpu_plain, IF_GPU_F32(gpu::add_column_sums)},
       {"bands", Path::gpu_fast, IF_CUDA(fast::add_column_sums_bands)}},
      check_column_sums};
  return versions;
}

const Versions<Gates>& gates_versions() {
  static const Versions<Gates> versions{
      "gates",
      {{"reference", Path::cpu_plain, cpu::gates},
       {"vectors", Path::cpu_fast, fast::gates_vectors},
       {"plain", Path::gpu_plain, IF_GPU_F32(gpu::gates)},
       {"16 bits", Path::gpu_fast, IF_CUDA(fast::gates_16bit), in_16_bits}},
      check_gates};
  return versions;
}

const Versions<GatesBackward>& gates_backward_versions() {
  static const Versions<GatesBackward> versions{
      "gates_backward",
      {{"reference", Path::cpu_plain, cpu::gates_backward},
       {"vectors", Path::cpu_fast, fast::gates_backward_vectors},
       {"plain", Path::gpu_plain, IF_GPU_F32(gpu::gates_backward)},
       {"16 bits", Path::gpu_fast, IF_CUDA(fast::gates_backward_16bit), in_16_bits}},
      check_gates_backward};
  return versions;
}

const Versions<SwapAxes>& swap_axes_versions() {
  static const Versions<SwapAxes> versions{"swap_axes",
                                           {{"reference", Path::cpu_plain, cpu::swap_axes},
                                            {"plain", Path::gpu_plain, IF_GPU(gpu::swap_axes)}},
                                           check_swap_axes};
  return versions;
}

const Versions<const Recurrence>& recurrence_versions() {
  static const Versions<const Recurrence> versions{
      "lstm",
      {
          {"reference", Path::cpu_plain, &step_by_step},
          {"one input matmul", Path::cpu_fast, &fast::one_input_matmul},
          {"plain", Path::gpu_plain, IF_GPU(step_by_step)},
          {"1 one input matmul", Path::gpu_fast, IF_GPU(fast::one_input_matmul)},
          {"2 fused gates", Path::gpu_fast, IF_CUDA(fast::fused_gates), small_steps_in_f32},
          {"3 persistent", Path::gpu_fast, IF_CUDA(fast::persistent),
           IF_CUDA(fast::persistent_accepts)},
          {"4 tensor cores", Path::gpu_fast, IF_CUDA(fast::persistent_tensor_cores),
           IF_CUDA(fast::persistent_tensor_cores_accepts)},
          {"5 clusters", Path::gpu_fast, IF_HOPPER(fast::persistent_clusters),
           IF_HOPPER(fast::persistent_clusters_accepts)},
      }};
  return versions;
}

}  // namespace pop
