// The pieces of the CPU's flash attention. A Vector holds one number of each of `lanes` queries, so
// the softmax over the keys works on whole vectors, and never has to combine the lanes of one.
#pragma once

#include <algorithm>

#include "02_lstm_cell/fast/lstm/unit.hpp"
#include "04_attention/versions.hpp"
#include "common/fast/vector.hpp"

namespace pop::fast::vectors {

constexpr int lanes = vector_lanes;
constexpr int key_tile = 32;  // so many keys and values stay in the first-level cache

// Starting the other threads takes a few microseconds, which a tiny problem does not repay.
inline int workers_for(const AttentionSizes& n, int64_t tasks) {
  const double multiplications = 1.0 * n.batch * n.heads * n.queries * n.keys * n.head_size;
  return multiplications < 2e4 ? 1
                               : static_cast<int>(std::clamp<int64_t>(tasks, 1, threads_at_work()));
}

// Replaces each x <= 0 by e^x. What is too small to matter becomes 0: otherwise its products would
// be subnormal numbers, on which a CPU is many times slower.
inline void exponentiate(float* values, int count) {
#pragma omp simd simdlen(lanes)
  for (int i = 0; i < count; ++i) values[i] = values[i] < -40 ? 0 : polynomial_exp(values[i]);
}
inline void exponentiate(Vector* values, int count) {
  exponentiate(reinterpret_cast<float*>(values), count * lanes);
}

struct Scalars {  // a matrix of single numbers, with any strides
  const float* first;
  int64_t row_stride, column_stride;
};

// Each vector of b is loaded once, and serves `Rows` sums that stay in registers.
template <int Rows>
void add_rows_of_matmul(Vector* out, const Scalars& a, int row, const Vector* b, int depth) {
  Vector sums[Rows] = {};
  const float* column = a.first + row * a.row_stride;
  for (int t = 0; t < depth; ++t, column += a.column_stride) {
    for (int r = 0; r < Rows; ++r) sums[r] += column[r * a.row_stride] * b[t];
  }
  for (int r = 0; r < Rows; ++r) out[row + r] += sums[r];
}

// out[r] += sum over t of a[r][t] * b[t]: all of attention's matmuls have this form.
inline void add_matmul(Vector* out, int rows, const Scalars& a, const Vector* b, int depth) {
  int row = 0;
  for (; row + 8 <= rows; row += 8) add_rows_of_matmul<8>(out, a, row, b, depth);
  for (; row + 4 <= rows; row += 4) add_rows_of_matmul<4>(out, a, row, b, depth);
  for (; row < rows; ++row) add_rows_of_matmul<1>(out, a, row, b, depth);
}

// Up to `lanes` neighbouring queries of one head.
struct QueryBlock {
  int sequence, head, first, count, head_size;
  Vector visible;  // how many keys each lane sees; none if it has no query
  int end_of_keys;
  DropoutMask mask;

  QueryBlock(const AttentionSizes& n, const AttentionOptions& options, int64_t map, int first)
      : sequence(static_cast<int>(map / n.heads)),
        head(static_cast<int>(map % n.heads)),
        first(first),
        count(std::min(lanes, n.queries - first)),
        head_size(n.head_size),
        visible{},
        end_of_keys(options.visible(first + count - 1, n.keys)),
        mask(options.dropout.mask(sequence, head)) {
    for (int l = 0; l < count; ++l) visible[l] = options.visible(first + l, n.keys);
  }

  // Between the block's rows of a tensor and `head_size` vectors.
  void load(Vector* to, const Heads<const float>& x, float factor) const {
    if (count < lanes) std::fill_n(to, head_size, Vector{});
    for (int l = 0; l < count; ++l) {
      const float* row = x.row(sequence, first + l, head);
      for (int d = 0; d < head_size; ++d) reinterpret_cast<float*>(to + d)[l] = row[d];
    }
    for (int d = 0; d < head_size; ++d) to[d] *= factor;
  }
  void store(const Heads<float>& x, const Vector* from) const {
    for (int l = 0; l < count; ++l) {
      float* row = x.row(sequence, first + l, head);
      for (int d = 0; d < head_size; ++d) row[d] = from[d][l];
    }
  }

  // Keys or values from `key` on: as [keys, head size], and transposed.
  Scalars rows(const Heads<const float>& x, int key) const {
    return {x.row(sequence, key, head), x.position_stride, 1};
  }
  Scalars columns(const Heads<const float>& x, int key) const {
    return {x.row(sequence, key, head), 1, x.position_stride};
  }

  Vector hide(Vector scores, int key) const {
    return visible > static_cast<float>(key) ? scores : Vector{} - INFINITY;
  }

  Vector dropout(int key) const {
    alignas(Vector) float factors[lanes];
#pragma omp simd simdlen(lanes)
    for (int l = 0; l < lanes; ++l) factors[l] = mask.factor(dropout_element(first + l, key));
    return *reinterpret_cast<Vector*>(factors);
  }
};

}  // namespace pop::fast::vectors
