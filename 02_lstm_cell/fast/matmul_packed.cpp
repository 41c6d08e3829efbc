// The CPU's matmul without a library. It tiles as the GPU does: a thread copies pieces of a and b
// into buffers that fit its cache, and a patch of out stays in vector registers while k runs.
#include <algorithm>
#include <memory>

#include "02_lstm_cell/matmul.hpp"
#include "02_lstm_cell/versions.hpp"
#include "common/fast/vector.hpp"

namespace pop::fast {
namespace {

// A patch fills three quarters of the registers. The rest hold the factors.
constexpr int patch_rows = 6, patch_vectors = vector_registers / 8;
constexpr int patch_columns = patch_vectors * vector_lanes;
constexpr int64_t tile_rows = 44 * patch_rows, depth = 128;
constexpr int64_t a_stride = depth + 16;  // rows 2^n apart would collide in the cache

struct alignas(64) Packed {
  float a[tile_rows * a_stride], b[depth * patch_columns];
};

// The part of a matrix from (row, column) on, of at most this size.
Matrix part(Matrix matrix, int64_t row, int64_t column, int64_t rows, int64_t columns) {
  if (!matrix.data) return {};
  const bool one_row_for_all = matrix.row_stride == 0;
  return {&matrix(row, column), one_row_for_all ? rows : std::min(rows, matrix.rows - row),
          std::min(columns, matrix.columns - column), matrix.row_stride, matrix.column_stride};
}

// Transposes a square of 4 × 4, in registers.
void transpose_square(float* to, int64_t to_stride, const float* from, int64_t from_stride) {
  using Four = float __attribute__((vector_size(16)));
  Four in[4];
  for (int i = 0; i < 4; ++i) std::memcpy(&in[i], from + i * from_stride, sizeof(Four));
  const auto low = [](Four x, Four y) { return Four{x[0], y[0], x[1], y[1]}; };
  const auto high = [](Four x, Four y) { return Four{x[2], y[2], x[3], y[3]}; };
  const Four p = low(in[0], in[2]), q = low(in[1], in[3]);
  const Four r = high(in[0], in[2]), s = high(in[1], in[3]);
  const Four out[4] = {low(p, q), high(p, q), low(r, s), high(r, s)};
  for (int i = 0; i < 4; ++i) std::memcpy(to + i * to_stride, &out[i], sizeof(Four));
}

// Copies a matrix into rows that lie `stride` apart, whichever way it lies itself.
template <int64_t stride>
void pack(float* __restrict__ to, Matrix from) {
  int64_t rows = 0, columns = 0;  // how much the vector loops have copied
  if (from.column_stride == 1) {
    rows = from.rows, columns = from.columns / vector_lanes * vector_lanes;
    for (int64_t i = 0; i < rows; ++i) {
      for (int64_t j = 0; j < std::min(columns, stride); j += vector_lanes) {
        store_vector(to + i * stride + j, load_vector(&from(i, 0) + j));
      }
    }
  } else if (from.row_stride == 1) {
    rows = from.rows / 4 * 4, columns = from.columns / 16 * 16;
    for (int64_t left = 0; left < columns; left += 16) {  // a cache line at a time
      for (int64_t i = 0; i < rows; i += 4) {
        for (int64_t j = left; j < left + 16; j += 4) {
          transpose_square(to + i * stride + j, stride, &from(i, j), from.column_stride);
        }
      }
    }
  }
  for (int64_t i = columns == from.columns ? rows : 0; i < from.rows; ++i) {
    for (int64_t j = i < rows ? columns : 0; j < from.columns; ++j) to[i * stride + j] = from(i, j);
  }
}

// out = a · b + plus, for one patch. Where out is smaller than that, the other sums are dropped.
// [region patch]
void multiply_patch(Matrix out, const float* a, const float* b, int64_t length, Matrix plus) {
  Vector sums[patch_rows][patch_vectors] = {};
  for (int64_t k = 0; k < length; ++k, b += patch_columns) {
    for (int i = 0; i < patch_rows; ++i) {
      for (int j = 0; j < patch_vectors; ++j) {
        sums[i][j] += a[i * a_stride + k] * load_vector(b + j * vector_lanes);
      }
    }
  }
  // [endregion]

  float patch[patch_rows][patch_columns];
  for (int i = 0; i < patch_rows; ++i) {
    for (int j = 0; j < patch_vectors; ++j) store_vector(&patch[i][j * vector_lanes], sums[i][j]);
  }
  for (int64_t i = 0; i < out.rows; ++i) {
    float* row = &out(i, 0);
    const float* added = plus.data ? &plus(i, 0) : nullptr;
    if (out.columns == patch_columns) {
      for (int j = 0; j < patch_columns; j += vector_lanes) {
        store_vector(row + j,
                     load_vector(&patch[i][j]) + (added ? load_vector(added + j) : Vector{}));
      }
    } else {
      for (int64_t j = 0; j < out.columns; ++j) row[j] = patch[i][j] + (added ? added[j] : 0);
    }
  }
}

// For at most tile_rows rows, and at most `depth` terms in each sum.
void multiply_tile(Matrix out, Matrix a, Matrix b, Matrix plus) {
  thread_local const auto packed = std::make_unique<Packed>();
  pack<a_stride>(packed->a, a);
  for (int64_t column = 0; column < out.columns; column += patch_columns) {
    pack<patch_columns>(packed->b, part(b, 0, column, depth, patch_columns));
    for (int64_t row = 0; row < out.rows; row += patch_rows) {
      const Matrix patch = part(out, row, column, patch_rows, patch_columns);
      for (int64_t i = 0; i < patch.rows; ++i) {  // it will have arrived when the sums are done
        for (int j = 0; j < patch.columns; j += 16) __builtin_prefetch(&patch(i, j), 1);
      }
      multiply_patch(patch, packed->a + row * a_stride, packed->b, b.rows,
                     part(plus, row, column, patch_rows, patch_columns));
    }
  }
}

void multiply_share(Matrix out, Matrix a, Matrix b, Matrix plus) {
  for (int64_t row = 0; row < out.rows; row += tile_rows) {
    const Matrix tile = part(out, row, 0, tile_rows, out.columns);
    for (int64_t k = 0; k == 0 || k < b.rows; k += depth) {
      multiply_tile(tile, part(a, row, k, tile_rows, depth), part(b, k, 0, depth, b.columns),
                    k == 0 ? part(plus, row, 0, tile_rows, out.columns) : tile);
    }
  }
}

struct Share {
  int64_t rows, columns;
};

// Each thread takes one rectangle of out. It multiplies in proportion to the area, and copies in
// proportion to the sides: one copy costs about as much as 32 multiplications.
Share best_share(Matrix out, int threads) {
  const auto cut = [](int64_t size, int64_t pieces, int64_t unit) {
    return std::max<int64_t>((size + pieces * unit - 1) / (pieces * unit), 1) * unit;
  };
  const auto cost = [](Share s) { return (s.rows + 32) * (s.columns + 32); };
  Share best{};
  for (int down = 1; down <= threads; ++down) {
    const Share share{cut(out.rows, down, patch_rows),
                      cut(out.columns, threads / down, patch_columns)};
    if (down == 1 || cost(share) < cost(best)) best = share;
  }
  return best;
}

void multiply(Matrix out, Matrix a, Matrix b, Matrix plus) {
  const int threads = out.rows * out.columns * b.rows > 1 << 19 ? threads_at_work() : 1;
  const Share share = best_share(out, threads);
#pragma omp parallel for collapse(2) schedule(static) if (threads > 1)
  for (int64_t row = 0; row < out.rows; row += share.rows) {
    for (int64_t column = 0; column < out.columns; column += share.columns) {
      multiply_share(part(out, row, column, share.rows, share.columns),
                     part(a, row, 0, share.rows, a.columns),
                     part(b, 0, column, b.rows, share.columns),
                     part(plus, row, column, share.rows, share.columns));
    }
  }
}

}  // namespace

int packed_vector_lanes() { return vector_lanes; }

void matmul_packed(Context&, Tensor out, Tensor a, Tensor b, Tensor plus) {
  multiply(as_matrix(out), as_matrix(a), as_matrix(b), as_matrix(plus));
}

}  // namespace pop::fast
