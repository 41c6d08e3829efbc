// From bf16 to fp8 in one pass over memory, into both layouts at once. The numbers go through a
// function on the way, so a later stage can round a matrix that it never stores.
#pragma once

#include <algorithm>

#include "02_lstm_cell/fast/fp8/scale.cuh"
#include "02_lstm_cell/matmul.hpp"
#include "02_lstm_cell/versions.hpp"

namespace pop::fast::fp8 {

constexpr int round_threads = 256, round_tile = 128, round_blocks_per_sm = 3;

struct Copies {
  MatrixOf<uint8_t> rows, transposed;  // either may have no data

  explicit Copies(const Rounded& of)
      : rows(as_matrix<uint8_t>(of.rows)), transposed(as_matrix<uint8_t>(of.transposed().rows)) {}
};

// A block takes tiles of 128 × 128, and a thread a square of 8 × 8. Sixteen lanes write a row of
// the tile. To write a column, they first exchange their squares through shared memory, where the
// exclusive or keeps them in different banks.
template <Format format, class Function>
__global__ void __launch_bounds__(round_threads, round_blocks_per_sm)
    round_kernel(Copies to, Matrix tile_sums, MatrixOf<bf16> matrix, Function function,
                 Scaling scaling) {
  __shared__ uint2 columns[round_tile][16];
  __shared__ Vec<float, 8> sums[16][16];
  const float factor =
      scaling.begin<format>([&] { return function.template guess_scale<format>(matrix); });
  if (factor == 0) return;

  const int x = threadIdx.x % 16, y = threadIdx.x / 16;
  const int down = (matrix.rows + round_tile - 1) / round_tile;
  const int across = (matrix.columns + round_tile - 1) / round_tile;
  float largest = 0;
  for (int tile = blockIdx.x; tile < down * across; tile += gridDim.x) {
    // Tiles are numbered down bands of eight, so that both copies are written in long stretches.
    const int band = tile / (8 * across) * 8, height = min(8, down - band);
    const int top = (band + tile % (8 * across) % height) * round_tile;
    const int left = tile % (8 * across) / height * round_tile;
    const int row = top + 8 * y, column = left + 8 * x;

    uint2 rounded[8] = {};
    Vec<float, 8> total = {};
    if (matrix.has(row, column)) {
      uint4 loaded[8];
#pragma unroll
      for (int i = 0; i < 8; ++i) loaded[i] = *matrix.at<uint4>(row + i, column);
#pragma unroll
      for (int i = 0; i < 8; ++i) {
        Vec<float, 8> eight = Packed128<bf16>{loaded[i]}.floats();
        function(eight, row + i, column);
        largest = largest_of(eight, largest);
        for (int j = 0; j < 8; ++j) total[j] += eight[j];
        rounded[i] = round_eight<format>(eight, factor);
        if (to.rows.data) *to.rows.at<uint2>(row + i, column) = rounded[i];
      }
    }

    __syncthreads();
#pragma unroll
    for (int j = 0; j < 8; ++j) {
      columns[8 * x + j][y ^ x] = {column_of(rounded, j), column_of(rounded + 4, j)};
    }
    if (tile_sums.data) sums[y][x] = total;
    __syncthreads();

#pragma unroll
    for (int j = y; j < round_tile; j += 16) {
      if (!to.transposed.has(left + j, top + 8 * x)) break;
      *to.transposed.at<uint2>(left + j, top + 8 * x) = columns[j][x ^ j / 8];
    }
    if (threadIdx.x < round_tile && tile_sums.has(top / round_tile, left + threadIdx.x)) {
      float sum = 0;
      for (int i = 0; i < 16; ++i) sum += sums[i][threadIdx.x / 8][threadIdx.x % 8];
      tile_sums(top / round_tile, left + threadIdx.x) = sum;
    }
  }
  scaling.end((blockIdx.x * round_threads + threadIdx.x) / 32, largest);
}

// As round_matrix, for a matrix with contiguous rows. function(eight, row, column) may change the
// numbers, and function.guess_scale<format>(matrix) is called by whole blocks.
template <Format format, class Function>
void round_through(Context& context, const Rounded& to, Tensor matrix, const Function& function,
                   Tensor column_sums) {
  const Span span(context, "round to fp8");
  expect(to.format == format && to.shape() == matrix.shape && rows_aligned(matrix) &&
             matrix.size(0) % 16 == 0 && matrix.size(1) % 16 == 0,
         "cannot round this view of ", matrix.shape, " to fp8");
  const int64_t down = blocks_for(matrix.size(0), round_tile);
  const int sm_count = context.properties().sm_count;
  const int blocks = std::min<int64_t>(down * blocks_for(matrix.size(1), round_tile),
                                       round_blocks_per_sm * sm_count);
  const Scratch tile_sums(context, column_sums ? Shape{down, matrix.size(1)} : Shape{});
  launch_twice(context, to.scale, blocks * round_threads / 32, [&](Scaling scaling) {
    const int grid = scaling.second_launch ? std::min(blocks, sm_count) : blocks;
    round_kernel<format><<<grid, round_threads>>>(Copies(to), as_matrix(tile_sums),
                                                  as_matrix<bf16>(matrix), function, scaling);
  });
  if (column_sums) add_column_sums(context, column_sums, tile_sums);
}

}  // namespace pop::fast::fp8
