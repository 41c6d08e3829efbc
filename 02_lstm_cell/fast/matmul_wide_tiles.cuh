// What rungs 2 and 3 share: the tiles, and a thread's arithmetic on them, four floats to a load.
#pragma once

#include "02_lstm_cell/matmul.hpp"
#include "02_lstm_cell/versions.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::fast::wide {

constexpr int side = 16, own = 8;  // as in rung 1
constexpr int threads = side * side, tile = side * own, depth = 32;

struct alignas(16) Stage {
  float a[tile][depth + 4];  // the padding puts neighbouring rows into different banks
  float b[depth][tile];
};

// Calls copy(to, from, inside) for this thread's share of a stage, in pieces of four floats.
template <class Copy>
__device__ void for_each_piece(Stage& stage, Matrix a, Matrix b, int first, const Copy& copy) {
  const int top = blockIdx.y * tile, left = blockIdx.x * tile;
#pragma unroll
  for (int done = 0; done < tile * depth / 4; done += threads) {
    const int i = threadIdx.x / (depth / 4) + done / (depth / 4), k = threadIdx.x % (depth / 4) * 4;
    copy(&stage.a[i][k], a.at<float4>(top + i, first + k), a.has(top + i, first + k));
  }
#pragma unroll
  for (int done = 0; done < tile * depth / 4; done += threads) {
    const int k = threadIdx.x / (tile / 4) + done / (tile / 4), j = threadIdx.x % (tile / 4) * 4;
    copy(&stage.b[k][j], b.at<float4>(first + k, left + j), b.has(first + k, left + j));
  }
}

// One thread's part of the block's tile: spread-out rows, and two runs of four columns.
class Sums {
 public:
  // [region multiply]
  __device__ void add_matmul(const Stage& stage) {
#pragma unroll
    for (int first = 0; first < depth; first += 4) {
      alignas(16) float from_b[4][own];
#pragma unroll
      for (int k = 0; k < 4; ++k) {
        for (int j = 0; j < own; j += 4) {
          four(from_b[k][j]) = four(stage.b[first + k][column(j)]);
        }
      }
#pragma unroll
      for (int i = 0; i < own; ++i) {
        alignas(16) float from_a[4];
        four(from_a[0]) = four(stage.a[row(i)][first]);
        for (int k = 0; k < 4; ++k) {
          for (int j = 0; j < own; ++j) sums_[i][j] += from_a[k] * from_b[k][j];
        }
      }
    }
  }
  // [endregion]

  __device__ void store(Matrix out, Matrix plus) const {
#pragma unroll
    for (int i = 0; i < own; ++i) {
#pragma unroll
      for (int j = 0; j < own; j += 4) {
        const int r = blockIdx.y * tile + row(i), c = blockIdx.x * tile + column(j);
        if (!out.has(r, c)) continue;
        const float4 added = plus.data ? *plus.at<float4>(r, c) : float4{};
        const float* sum = &sums_[i][j];
        *out.at<float4>(r, c) = {sum[0] + added.x, sum[1] + added.y, sum[2] + added.z,
                                 sum[3] + added.w};
      }
    }
  }

 private:
  __device__ static int row(int i) { return threadIdx.x / side + side * i; }
  __device__ static int column(int j) { return threadIdx.x % side * 4 + side * j; }

  __device__ static float4& four(float& first) { return reinterpret_cast<float4&>(first); }
  __device__ static float4 four(const float& first) {
    return reinterpret_cast<const float4&>(first);
  }

  float sums_[own][own] = {};
};

}  // namespace pop::fast::wide
