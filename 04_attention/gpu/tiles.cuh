// The two tiled matmuls that flash attention is made of. A block of 16 x 16 threads holds a tile
// of 64 x 64 results in its registers, 4 x 4 in each thread. All of its threads call these
// together.
#pragma once

#include "04_attention/attention.hpp"
#include "common/gpu/cuda.cuh"
#include "common/gpu/elements.hpp"

namespace pop::gpu {

// [region patch]
constexpr int side = 16, patch = 4, tile = side * patch, threads = side * side;

// A thread's share of a tile. The 16 threads that share a row are neighbouring lanes of one warp.
using Patch = float[patch][patch];
__device__ inline int patch_row(int r) { return threadIdx.y + side * r; }
__device__ inline int patch_column(int c) { return threadIdx.x + side * c; }
// [endregion]

// A matmul's two inputs, in shared memory. The rows of `left` are aligned for 16-byte reads.
// Those of `right` have an odd length, so that neither a row nor a column has bank conflicts.
struct Staging {
  alignas(16) float left[tile][tile + 4];
  float right[tile][tile + 1];
};

// The rows of one head, from some position on. Only the first `count` of them are ever touched.
template <class Element>
struct Rows {
  Element* first;
  int64_t stride;
  int count, head_size;

  __device__ Element* operator[](int row) const { return first + row * stride; }
};

// The block's place: one head of one sequence, one tile of its positions, and one slice of 64 of
// the head's numbers. A larger head takes several blocks, which each work out the same scores.
struct Place {
  int sequence, head, head_size, slice;
  int64_t map;  // the number of this head among those of all sequences

  __device__ explicit Place(const AttentionSizes& n)
      : sequence(blockIdx.x / n.heads),
        head(blockIdx.x % n.heads),
        head_size(n.head_size),
        slice(blockIdx.z * tile),
        map(blockIdx.x) {}

  template <class Element>
  __device__ Rows<Element> rows(const Heads<Element>& x, int first, int end) const {
    return {x.row(sequence, first, head), x.position_stride, min(tile, end - first), head_size};
  }
};

inline dim3 tile_grid(const AttentionSizes& n, int positions) {
  constexpr int most = 65535 * tile;  // only a grid's first dimension can have more blocks
  expect(positions <= most && n.head_size <= most,
         "flash attention takes lengths and head sizes of up to ", most, ", not a length of ",
         positions, " with heads of ", n.head_size);
  return {blocks_for(int64_t{n.batch} * n.heads, 1), blocks_for(positions, tile),
          blocks_for(n.head_size, tile)};
}

// Calls put(row, d, value) for a slice of the rows, with zeros beyond their edges. A warp reads
// neighbouring numbers of one row.
template <class Element, class Put>
__device__ void fetch(const Rows<Element>& rows, int slice, const Put& put) {
  const int thread = threadIdx.y * side + threadIdx.x, d = thread % tile;
  constexpr int rows_at_once = threads / tile;
#pragma unroll
  for (int step = 0; step < tile; step += rows_at_once) {
    const int row = step + thread / tile;
    const bool inside = row < rows.count && slice + d < rows.head_size;
    put(row, d, inside ? read(rows[row] + slice + d) : 0.0f);
  }
}

// sums += left * right, over the first `depth` columns of left, rounded up to a multiple of four.
// Each number that a thread reads from shared memory serves four of its sums.
__device__ inline void multiply(Patch& sums, const Staging& staging, int depth) {
  for (int first = 0; first < depth; first += 4) {
#pragma unroll
    for (int t = first; t < first + 4; ++t) {
      float right[patch];
      for (int c = 0; c < patch; ++c) right[c] = staging.right[t][patch_column(c)];
      for (int r = 0; r < patch; ++r) {
        const float left = staging.left[patch_row(r)][t];
        for (int c = 0; c < patch; ++c) sums[r][c] += left * right[c];
      }
    }
  }
}

// sums[i][j] += a[i] . b[j]
template <class Element>
__device__ void add_dot_products(Patch& sums, const Rows<Element>& a, const Rows<Element>& b,
                                 Staging& staging) {
  for (int slice = 0; slice < a.head_size; slice += tile) {
    fetch(a, slice, [&](int i, int d, float value) { staging.left[i][d] = value; });
    fetch(b, slice, [&](int j, int d, float value) { staging.right[d][j] = value; });
    __syncthreads();
    multiply(sums, staging, min(tile, a.head_size - slice));
    __syncthreads();
  }
}

// sums[i][d] += sum over j of weights[i][j] * x[j][slice + d]
template <class Element>
__device__ void add_mixture(Patch& sums, const Patch& weights, const Rows<Element>& x, int slice,
                            Staging& staging) {
  for (int r = 0; r < patch; ++r) {
    for (int c = 0; c < patch; ++c) staging.left[patch_row(r)][patch_column(c)] = weights[r][c];
  }
  fetch(x, slice, [&](int j, int d, float value) { staging.right[j][d] = value; });
  __syncthreads();
  multiply(sums, staging, x.count);
  __syncthreads();
}

// to[i][slice + d] = sums[i][d]
template <class Element>
__device__ void store(const Rows<Element>& to, int slice, const Patch& sums) {
  for (int r = 0; r < patch; ++r) {
    for (int c = 0; c < patch; ++c) {
      const int row = patch_row(r), d = slice + patch_column(c);
      if (row < to.count && d < to.head_size) write(to[row] + d, sums[r][c]);
    }
  }
}

}  // namespace pop::gpu
