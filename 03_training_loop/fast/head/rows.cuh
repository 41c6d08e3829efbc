// The small kernels before and after the matmul of head_1_hopper.cu. In each, a warp takes a row.
#pragma once

#include "03_training_loop/fast/softmax_rows.cuh"

namespace pop::fast::head {

constexpr int row_warps = 8;
using Pack = Packed128<bf16>;

struct Rows {
  MatrixOf<bf16> features;  // [rows, width]
  MatrixOf<bf16> weight;    // [columns, width]
  MatrixOf<bf16> powers;    // [rows, columns]: exp(logit - shift), and 0 for padding
  Matrix tile_sums;         // [tiles, rows]: of each row's powers in one tile of the matmul
  float* shifts;            // [rows]
  float* factors;           // [rows]: from a row of powers to the gradient of its logits
  const int* targets;       // [rows]
  int vocabulary;
};

__device__ inline int own_row() { return blockIdx.x * row_warps + threadIdx.x / 32; }
__device__ inline int lane() { return threadIdx.x % 32; }

// A logit, or the part of it that comes from the packs `first`, `first + step` and so on.
__device__ inline float dot(const Rows& p, int row, int token, int first = 0, int step = 1) {
  float sum = 0;
  for (int k = 8 * first; k < p.features.columns; k += 8 * step) {
    const auto x = Pack::load(&p.features(row, k)).floats();
    const auto w = Pack::load(&p.weight(token, k)).floats();
    for (int i = 0; i < 8; ++i) sum += x[i] * w[i];
  }
  return sum;
}

// A masked row gets an infinite shift, and so powers of 0. So do those that fill up the last tile.
static __global__ void target_logits_kernel(Rows p) {
  const int row = own_row();
  const int target = row < p.features.rows ? p.targets[row] : masked;
  const float logit = target == masked ? INFINITY : warp_sum(dot(p, row, target, lane(), 32));
  if (lane() == 0) p.shifts[row] = float(bf16(logit));  // rounded, as the matmul's will be
}

struct RowResult {
  float sum, loss;
};

// Makes a row of powers again, slowly, with its largest logit as the shift.
__device__ inline RowResult make_again(const Rows& p, int row, int target) {
  OnlineSoftmax softmax;
  __syncwarp();  // all lanes have read the old row
  for (int j = lane(); j < p.vocabulary; j += 32) {
    p.powers(row, j) = bf16(dot(p, row, j));
    softmax.largest = fmaxf(softmax.largest, float(p.powers(row, j)));
  }
  softmax.largest = warp_max(softmax.largest);
  __syncwarp();
  const float target_logit = float(p.powers(row, target));
  __syncwarp();
  for (int j = lane(); j < p.powers.columns; j += 32) {
    const float logit = j < p.vocabulary ? float(p.powers(row, j)) : -INFINITY;
    p.powers(row, j) = bf16(quick_exp(logit - softmax.largest));
    softmax.sum += float(p.powers(row, j));
  }
  softmax.sum = warp_sum(softmax.sum);
  return {softmax.sum, softmax.loss(target_logit)};
}

__device__ inline void scale_row(MatrixOf<bf16> to, MatrixOf<bf16> from, int row, float factor) {
  for (int k = 8 * lane(); k < from.columns; k += 8 * 32) {
    auto x = Pack::load(&from(row, k)).floats();
    for (float& value : x.values) value *= factor;
    Pack::of(x).store(&to(row, k));
  }
}

// `scaled`, unless it is left out, gets each row of the features times its factor.
static __global__ void losses_kernel(float* losses, MatrixOf<bf16> scaled, Rows p,
                                     const float* counted) {
  const int row = own_row();
  if (row >= p.features.rows) return;
  const int target = p.targets[row];
  float sum = 0, loss = 0, factor = 0;
  for (int tile = lane(); tile < p.tile_sums.rows; tile += 32) sum += p.tile_sums(tile, row);
  sum = warp_sum(sum);

  if (target != masked) {
    const float own = float(p.powers(row, target));          // 1, but for rounding
    const bool in_danger = sum > 0x1p80f || own < 0x1p-20f;  // of leaving a float's range
    const RowResult result =
        in_danger ? make_again(p, row, target) : RowResult{sum, logf(sum / own)};
    loss = result.loss;
    factor = 1 / result.sum / *counted;
    __syncwarp();
    if (lane() == 0) p.powers(row, target) = bf16(float(p.powers(row, target)) - result.sum);
  } else if (sum != 0) {  // a logit was infinite too
    for (int j = lane(); j < p.powers.columns; j += 32) p.powers(row, j) = bf16(0.0f);
  }
  if (scaled.data) scale_row(scaled, p.features, row, factor);
  if (lane() != 0) return;
  losses[row] = loss;
  p.factors[row] = factor;
}

static __global__ void scale_rows_kernel(MatrixOf<bf16> matrix, const float* factors) {
  if (own_row() < matrix.rows) scale_row(matrix, matrix, own_row(), factors[own_row()]);
}

}  // namespace pop::fast::head
