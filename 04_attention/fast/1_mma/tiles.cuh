// How the mma.sync kernels move their data: a warp's own rows go straight to its registers, and the
// rows that it walks over come through shared memory, a tile at a time.
#pragma once

#include <type_traits>

#include "04_attention/fast/1_mma/instructions.cuh"
#include "04_attention/fast/fragments/gradient.cuh"

namespace pop::fast::flash {

template <class Element>
struct Inputs {
  Heads<const Element> q, k, v;
  explicit Inputs(const Qkv& qkv) : q(qkv.q), k(qkv.k), v(qkv.v) {}
};

// The kernels exist for three head sizes. Any other is filled up with zeros as it is loaded.
template <class Launch>
void with_padded_head_size(int head_size, Launch launch) {
  if (head_size <= 32) return launch(std::integral_constant<int, 32>{});
  if (head_size <= 64) return launch(std::integral_constant<int, 64>{});
  launch(std::integral_constant<int, 128>{});
}

template <int HeadSize, class Element>
__device__ inline Operand<HeadSize, Element> load_operand(const Rows<const Element>& from,
                                                          int first_row) {
  Operand<HeadSize, Element> operand;
  each_pair<HeadSize>([&](int block, int half) {
    const int row = first_row + row_of(half);
    const auto* pair =
        reinterpret_cast<const uint32_t*>(from.data + row * from.stride + column_of(block));
    operand.pair[block][half] = row < from.count && 8 * block < from.columns ? __ldg(pair) : 0;
  });
  return operand;
}

// The 8 extra columns put the eight rows that ldmatrix reads together into different banks.
template <int Length, int HeadSize>
struct alignas(16) Tile {
  uint16_t at[Length][HeadSize + 8];
};

// A block's shared memory: two tiles of each of two matrices, and afterwards the way out.
template <int Length, int HeadSize, int Warps>
union TileMemory {
  struct Tiles {
    Tile<Length, HeadSize> first, second;
    Notes notes[Length / fragment_rows];
  } stages[2];
  Staging<HeadSize> staging[Warps];

  // Calls step(first row, tiles) for tiles `begin` up to `end`, while the next are on their way.
  template <class Element, class Step>
  __device__ __forceinline__ void for_each_tile(const Rows<const Element>& first,
                                                const Rows<const Element>& second, int begin,
                                                int end, Step step, const Notes* notes = nullptr) {
    Copies<Element, 2 * pieces + 1> copies;
    for (int tile = begin - 1; tile < end; ++tile) {
      if (tile >= begin) {
        for_each_piece(first, second, notes, tile,
                       [&](int i, void* to, const void*, bool) { copies.finish(i, to); });
      }
      copies.wait();
      __syncthreads();  // this tile is here, and everyone has finished with the one before
      if (tile + 1 < end) {
        for_each_piece(first, second, notes, tile + 1,
                       [&](auto... piece) { copies.start(piece...); });
        copies.commit();
      }
      if (tile >= begin) step(tile * Length, stages[tile & 1]);
    }
    __syncthreads();  // `staging` is free
  }

 private:
  static constexpr int threads_per_row = HeadSize / 8, rows_at_once = 32 * Warps / threads_per_row;
  static constexpr int pieces = Length / rows_at_once;  // that a thread copies of each matrix
  static_assert(pieces * rows_at_once == Length);

  // Calls visit(its number, to, from, whether it exists) for each of this thread's 16-byte pieces.
  template <class Element, class Visit>
  __device__ __forceinline__ void for_each_piece(const Rows<const Element>& first,
                                                 const Rows<const Element>& second,
                                                 const Notes* notes, int tile, Visit visit) {
    const int column = threadIdx.x % threads_per_row * 8;
    const auto visit_matrix = [&](int number, auto& to, const Rows<const Element>& from) {
#pragma unroll
      for (int i = 0; i < pieces; ++i) {
        const int row = i * rows_at_once + threadIdx.x / threads_per_row,
                  source = tile * Length + row;
        visit(number + i, &to.at[row][column], from.data + source * from.stride + column,
              source < from.count && column < from.columns);
      }
    };
    Tiles& to = stages[tile & 1];
    visit_matrix(0, to.first, first);
    visit_matrix(pieces, to.second, second);
    if (notes && threadIdx.x < sizeof to.notes / 16) {
      const auto* from = reinterpret_cast<const uint4*>(notes + tile * (Length / fragment_rows));
      visit(2 * pieces, reinterpret_cast<uint4*>(to.notes) + threadIdx.x, from + threadIdx.x, true);
    }
  }
};

// Adds 16 columns of `a`, times the 16 × 16 matrix in `b`, to 16 columns of `sum`.
template <int N, int K, class Element>
__device__ __forceinline__ void multiply_16x16(Fragment<N>& sum, int n,
                                               const Operand<K, Element>& a, int k,
                                               const uint32_t (&b)[4]) {
  const uint32_t left[4] = {a.pair[k / 8][0], a.pair[k / 8][1], a.pair[k / 8 + 1][0],
                            a.pair[k / 8 + 1][1]};
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    float2(&block)[2] = sum.pair[n / 8 + i];
    float four[4] = {block[0].x, block[0].y, block[1].x, block[1].y};
    multiply_add<Element>(four, left, b[2 * i], b[2 * i + 1]);
    block[0] = {four[0], four[1]};
    block[1] = {four[2], four[3]};
  }
}

// a · tileᵀ, as in q · kᵀ
template <int Length, int HeadSize, class Element>
__device__ inline Fragment<Length> times_transposed(const Operand<HeadSize, Element>& a,
                                                    const Tile<Length, HeadSize>& tile) {
  Fragment<Length> product = {};
#pragma unroll
  for (int k = 0; k < HeadSize; k += 16) {
#pragma unroll
    for (int n = 0; n < Length; n += 16) {
      uint32_t b[4];
      load_matrices(b, &tile.at[n + lane() / 16 * 8 + lane() % 8][k + lane() / 8 % 2 * 8]);
      multiply_16x16(product, n, a, k, b);
    }
  }
  return product;
}

// sum += a · tile, as in p · v
template <int Length, int HeadSize, class Element>
__device__ inline void add_matmul(Fragment<HeadSize>& sum, const Operand<Length, Element>& a,
                                  const Tile<Length, HeadSize>& tile) {
#pragma unroll
  for (int k = 0; k < Length; k += 16) {
#pragma unroll
    for (int n = 0; n < HeadSize; n += 16) {
      uint32_t b[4];
      load_matrices_transposed(b, &tile.at[k + lane() % 16][n + lane() / 16 * 8]);
      multiply_16x16(sum, n, a, k, b);
    }
  }
}

}  // namespace pop::fast::flash
