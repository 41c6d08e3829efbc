// Positions for the fast path: any type of float, and four to a load where the sizes allow it.
#include <cmath>

#include "04_attention/positions.hpp"
#include "04_attention/versions.hpp"
#include "common/gpu/cuda.cuh"
#include "common/gpu/elements.hpp"
#include "common/gpu/packed.cuh"

namespace pop::fast {
namespace {

constexpr int threads = 256, wide = 4;

bool fits_packs(const Tensor& x) {
  const auto address = reinterpret_cast<uintptr_t>(x.data);
  return x.size(-1) % wide == 0 && address % (wide * size_of(x.type)) == 0;
}

// One warp per token.
template <class X, class Table, int Count>
__global__ void add_kernel(Vec<X, Count>* x, const Vec<Table, Count>* table, int64_t tokens,
                           int length, int packs, int64_t positions, Offset offset) {
  const int64_t token = blockIdx.x * int64_t{blockDim.y} + threadIdx.y;
  if (token >= tokens) return;
  const int64_t position = offset.get() + token % length;
  const bool inside = position >= 0 && position < positions;
  for (int i = threadIdx.x; i < packs; i += warpSize) {
    Vec<X, Count> sum = x[token * packs + i];
    const Vec<Table, Count> added = table[(inside ? position : 0) * packs + i];
    for (int e = 0; e < Count; ++e) {
      write(sum.values + e, inside ? read(sum.values + e) + read(added.values + e) : NAN);
    }
    x[token * packs + i] = sum;
  }
}

// One thread per pack of the table. Unrolling keeps several sequences' loads in flight.
template <class X, int Count>
__global__ void backward_kernel(Vec<float, Count>* d_table, const Vec<X, Count>* d_x, int64_t batch,
                                int64_t packs) {
  const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (i >= packs) return;
  Vec<float, Count> sum = d_table[i];
#pragma unroll 8
  for (int64_t sequence = 0; sequence < batch; ++sequence) {
    const Vec<X, Count> added = d_x[sequence * packs + i];
    for (int e = 0; e < Count; ++e) sum.values[e] += read(added.values + e);
  }
  d_table[i] = sum;
}

template <class X, class Table, int Count>
void launch_add(Tensor x, Tensor table, Offset offset) {
  const dim3 block(32, threads / 32);
  const int64_t tokens = x.size(0) * x.size(1);
  add_kernel<X, Table, Count><<<blocks_for(tokens, block.y), block>>>(
      x.as<Vec<X, Count>>(), table.as<Vec<Table, Count>>(), tokens, x.size(1), x.size(2) / Count,
      table.size(0), offset);
  CUDA_CHECK_LAUNCH();
}

template <class X, int Count>
void launch_backward(Tensor d_table, Tensor d_x) {
  const int64_t packs = d_x.size(1) * d_x.size(2) / Count;
  backward_kernel<X, Count><<<blocks_for(packs, threads), threads>>>(
      d_table.as<Vec<float, Count>>(), d_x.as<Vec<X, Count>>(), d_x.size(0), packs);
  CUDA_CHECK_LAUNCH();
}

template <class X, class Table>
void add(Tensor x, Tensor table, Offset offset) {
  if (fits_packs(x) && fits_packs(table)) return launch_add<X, Table, wide>(x, table, offset);
  launch_add<X, Table, 1>(x, table, offset);
}

template <class X>
void add_any_table(Tensor x, Tensor table, Offset offset) {
  with_element(table.type, [&](auto element) { add<X, decltype(element)>(x, table, offset); });
}

template <class X>
void backward(Tensor d_table, Tensor d_x) {
  if (fits_packs(d_table) && fits_packs(d_x)) return launch_backward<X, wide>(d_table, d_x);
  launch_backward<X, 1>(d_table, d_x);
}

}  // namespace

void add_positions_wide(Context&, Tensor x, Tensor table, Offset offset) {
  with_element(x.type, [&](auto element) { add_any_table<decltype(element)>(x, table, offset); });
}

void add_positions_backward_wide(Context&, Tensor d_table, Tensor d_x) {
  with_element(d_x.type, [&](auto element) { backward<decltype(element)>(d_table, d_x); });
}

}  // namespace pop::fast
