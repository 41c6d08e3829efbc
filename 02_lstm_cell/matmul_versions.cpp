// Every version of the product, and the problems that each one takes.
#include <algorithm>

#include "02_lstm_cell/matmul.hpp"
#include "02_lstm_cell/matrix.hpp"
#include "common/flavour.hpp"

namespace pop {
namespace fast {
int packed_vector_lanes();  // of the instructions that fast/matmul_packed.cpp was compiled for
}  // namespace fast

namespace {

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

bool left_over_in_bf16(const Context& context, Tensor out, Tensor a, Tensor b, Tensor plus) {
  return a.type == Type::bf16 && !aligned<Type::bf16, 80>(context, out, a, b, plus);
}

bool aligned_on_hopper(const Context& context, Tensor out, Tensor a, Tensor b, Tensor plus) {
  return context.hopper() && aligned<Type::bf16, 90>(context, out, a, b, plus);
}

}  // namespace

bool fast::fits_hopper(const Context& context, Tensor out, Tensor a, Tensor b, Tensor plus) {
  return aligned_on_hopper(context, out, a, as_stored(b), plus);
}

const Versions<Matmul>& matmul_versions() {
  using namespace fast;
  static const Versions<Matmul> versions{
      "matmul",
      {
          {"reference", Path::cpu_plain, cpu::matmul, in_f32},
#ifdef POP_HAS_BLAS
          {"OpenBLAS", Path::cpu_fast, matmul_blas, fits_blas},
          {"BLAS in bands", Path::cpu_fast, matmul_blas_in_bands, fits_blas},
#endif
          {"packed tiles", Path::cpu_fast, matmul_packed, packed_gains},
          {"few rows", Path::cpu_fast, matmul_few_rows, has_few_rows},
          {"naive", Path::gpu_plain, IF_GPU(gpu::matmul_naive), in_f32},
          {"tiled", Path::gpu_plain, IF_GPU(gpu::matmul_tiled), in_f32},
          {"naive in bf16", Path::gpu_fast, IF_CUDA(matmul_naive_bf16), left_over_in_bf16},
          {"1 register tiles", Path::gpu_fast, IF_GPU(matmul_registers), large<in_f32>},
          {"2 wide loads", Path::gpu_fast, IF_GPU(matmul_wide), large<aligned<Type::f32, 0>>},
          {"3 asynchronous copies", Path::gpu_fast, IF_CUDA(matmul_async), aligned<Type::f32, 80>},
          {"4 tensor cores", Path::gpu_fast, IF_CUDA(matmul_tensor_cores), aligned<Type::bf16, 80>},
          {"5 TMA and wgmma", Path::gpu_fast, IF_HOPPER(matmul_wgmma), aligned_on_hopper},
          {"6 producer warp", Path::gpu_fast, IF_HOPPER(matmul_producer), aligned_on_hopper},
          {"7 persistent", Path::gpu_fast, IF_HOPPER(matmul_persistent), aligned_on_hopper},
          {"8 clusters", Path::gpu_fast, IF_HOPPER(matmul_clusters), fits_hopper},
          {"cuBLASLt", Path::gpu_fast, IF_CUDA(matmul_cublaslt), fits_cublaslt},
      }};
  return versions;
}

}  // namespace pop
