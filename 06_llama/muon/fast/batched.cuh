// Muon for a whole batch of matrices in 18 launches: momentum, normalising, 15 matmuls and the
// step. In every kernel a block has one tile, and blockIdx.z says of which matrix. A rung brings
// the matmul.
#pragma once

#include "06_llama/muon/fast/batches.hpp"
#include "common/gpu/elements.hpp"
#include "common/gpu/packed.cuh"
#include "common/gpu/warp.cuh"

namespace pop::fast::muon_batch {

constexpr int tile = muon_tile, tile_threads = 1024;

// For each matrix of a batch: out = product (a · b) + plain a + identity I. All are dense.
template <class Element>
struct BatchedMatmul {
  Element* out;      // [count, rows, columns]
  const Element* a;  // [count, rows, depth]
  const Element* b;  // [count, depth, columns]; if it is transposed, [count, columns, depth]
  int64_t rows, columns, depth;
  float product = 1, plain = 0, identity = 0;

  __device__ BatchedMatmul of_matrix(int64_t i) const {
    BatchedMatmul one = *this;
    one.out += i * rows * columns;
    one.a += i * rows * depth;
    one.b += i * depth * columns;
    return one;
  }
  __device__ float finish(float sum, int64_t row, int64_t column) const {
    const float added = plain == 0 ? 0 : plain * static_cast<float>(a[row * depth + column]);
    return product * sum + added + (row == column ? identity : 0);
  }
};

struct Place {  // of one matrix, in the model's buffers
  float *masters, *gradients, *means;
  void* values;
  int64_t row_stride, column_stride;
  int rows, columns;
  float gain;
  Type type;  // of the values
};

struct Places {
  Place of[most_in_a_batch];
};

struct StepArguments {
  const float* squared_norm;
  const UpdateSettings* settings;
  float lr_factor, momentum;
};

// Calls visit(row, column) for this thread's elements of the block's tile. Neighbouring lanes go
// along a row, or else down a column.
template <class Visit>
__device__ void for_each_of_tile(bool along_rows, const Visit& visit) {
#pragma unroll
  for (int done = 0; done < tile; done += tile_threads / tile) {
    const int slow = done + threadIdx.x / tile, quick = threadIdx.x % tile;
    visit(static_cast<int>(blockIdx.y) * tile + (along_rows ? slow : quick),
          static_cast<int>(blockIdx.x) * tile + (along_rows ? quick : slow));
  }
}

// Where an element lies in the padded X of the whole batch.
__device__ inline int64_t padded_index(int row, int column) {
  return ((int64_t{blockIdx.z} * gridDim.y) * tile + row) * gridDim.x * tile + column;
}

// A matrix numbers its own tiles, so that its norm rounds alike in a batch of any shape.
__device__ inline int tiles_for(int size) { return (size + tile - 1) / tile; }
__device__ inline int64_t first_tile() { return int64_t{blockIdx.z} * gridDim.y * gridDim.x; }

// D takes the place of the gradient. Each tile also adds up its squares.
static __global__ void __launch_bounds__(tile_threads)
    momentum_kernel(float* tile_sums, Places places, StepArguments step) {
  const Place p = places.of[blockIdx.z];
  const int down = blockIdx.y, across = blockIdx.x;
  if (down >= tiles_for(p.rows) || across >= tiles_for(p.columns)) return;
  const bool finite = is_finite(*step.squared_norm);
  const float clipping = clip_factor(*step.squared_norm, step.settings->clip), mu = step.momentum;

  float squares = 0;
  for_each_of_tile(p.column_stride == 1, [&](int row, int column) {
    if (row >= p.rows || column >= p.columns) return;
    const int64_t at = row * p.row_stride + column * p.column_stride;
    const float gradient = clipping * p.gradients[at];
    const float mean = mu * p.means[at] + (1 - mu) * gradient;
    const float direction = finite ? mu * mean + (1 - mu) * gradient : 0;
    if (finite) p.means[at] = mean;
    p.gradients[at] = direction;
    squares += direction * direction;
  });
  squares = block_sum(squares);
  if (threadIdx.x == 0) tile_sums[first_tile() + down * tiles_for(p.columns) + across] = squares;
}

// X = D / ‖D‖, with zeros around it. Every block adds up its matrix's tiles, which saves a launch.
template <class Element>
__global__ void __launch_bounds__(tile_threads)
    normalise_kernel(Element* x, const float* tile_sums, Places places) {
  const Place p = places.of[blockIdx.z];
  const int tiles = tiles_for(p.rows) * tiles_for(p.columns);
  float squares = 0;
  for (int i = threadIdx.x; i < tiles; i += tile_threads) squares += tile_sums[first_tile() + i];
  const float norm = sqrtf(block_sum(squares)) + muon_epsilon;

  for_each_of_tile(true, [&](int row, int column) {
    const bool inside = row < p.rows && column < p.columns;
    const float direction = inside ? p.gradients[row * p.row_stride + column * p.column_stride] : 0;
    x[padded_index(row, column)] = static_cast<Element>(direction / norm);
  });
}

template <class Element>
__global__ void __launch_bounds__(tile_threads)
    descend_kernel(Places places, const Element* x, StepArguments step) {
  const Place p = places.of[blockIdx.z];
  const float lr = is_finite(*step.squared_norm) ? step.lr_factor * step.settings->lr : 0;
  const float decay = step.settings->weight_decay;

  for_each_of_tile(p.column_stride == 1, [&](int row, int column) {
    if (row >= p.rows || column >= p.columns) return;
    const int64_t at = row * p.row_stride + column * p.column_stride;
    const float direction = static_cast<float>(x[padded_index(row, column)]);
    const float weight = p.masters[at] - lr * (p.gain * direction + decay * p.masters[at]);
    p.masters[at] = weight;
    p.gradients[at] = 0;
    if (p.type != Type::f32) store_float(p.values, at, p.type, weight);
  });
}

inline Places places_of(const MuonBatch& batch) {
  Places places = {};
  for (int64_t i = 0; i < batch.count(); ++i) {
    const MuonMatrix& m = *batch.matrices[i];
    const int rows = m.masters.size(0), columns = m.masters.size(1);
    places.of[i] = {m.masters.floats(),
                    m.gradients.floats(),
                    m.means.floats(),
                    m.values.data,
                    m.masters.stride(0),
                    m.masters.stride(1),
                    rows,
                    columns,
                    m.gain,
                    m.values.type};
  }
  return places;
}

// multiply(grid, matmul, transposed) launches a BatchedMatmul, with a block for each tile of `out`.
template <class Element, class Multiply>
void update_batch(Context& context, const MuonBatch& batch, const MuonStep& step,
                  const Multiply& multiply) {
  const int64_t count = batch.count(), rows = batch.rows, columns = batch.columns;
  const Type type = sizeof(Element) == 2 ? Type::f16 : Type::f32;
  const Scratch memory(context, {batch.bytes(type)}, Type::byte);
  Element *x = memory.as<Element>(), *next = x + count * rows * columns;
  Element *gram = next + count * rows * columns, *factor = gram + count * rows * rows;
  float* tile_sums = reinterpret_cast<float*>(factor + count * rows * rows);

  const Places places = places_of(batch);
  const StepArguments arguments = {step.squared_norm.floats(), step.settings.as<UpdateSettings>(),
                                   step.lr_factor, step.momentum};
  const dim3 wide(columns / tile, rows / tile, count), square(rows / tile, rows / tile, count);

  // [region launches]
  momentum_kernel<<<wide, tile_threads>>>(tile_sums, places, arguments);
  normalise_kernel<Element><<<wide, tile_threads>>>(x, tile_sums, places);
  for (int i = 0; i < newton_schulz_steps; ++i) {
    multiply(square, {gram, x, x, rows, rows, columns}, /*transposed=*/true);
    multiply(square, {factor, gram, gram, rows, rows, rows, muon_c, muon_b, muon_a}, false);
    multiply(wide, {next, factor, x, rows, columns, rows}, false);
    std::swap(x, next);
  }
  descend_kernel<Element><<<wide, tile_threads>>>(places, x, arguments);
  // [endregion]
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::fast::muon_batch
