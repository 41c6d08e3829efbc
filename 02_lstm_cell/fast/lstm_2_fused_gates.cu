// Rung 2: one launch a step instead of two. The warp that computes a unit's four sums goes straight
// on to its gates.
#include "02_lstm_cell/fast/lstm/all_steps.hpp"
#include "02_lstm_cell/fast/lstm/unit.hpp"
#include "02_lstm_cell/gates.hpp"
#include "02_lstm_cell/matmul.hpp"
#include "02_lstm_cell/recurrence.hpp"
#include "02_lstm_cell/versions.hpp"
#include "common/buffer.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::fast {
namespace {

constexpr int warps = 4;  // in a block
constexpr int tile = 4;   // a warp takes this many sequences, so that they share each weight's load

struct Rows {
  const float* first;
  int64_t stride;
  int count;  // that exist: a tile may hang over the edge
};

// The warp works out the dot products of four rows of vectors with four rows of weights. Its lanes
// share the length, then add up their parts by shuffles, after which every lane has all sixteen.
__device__ void dot_products(float (&dots)[tile][tile], Rows vectors, Rows weights, int length) {
#pragma unroll 4
  for (int k = threadIdx.x; k < length; k += 32) {
    float vector[tile], weight[tile];
    for (int r = 0; r < tile; ++r) {
      vector[r] = r < vectors.count ? vectors.first[r * vectors.stride + k] : 0.0f;
      weight[r] = r < weights.count ? weights.first[r * weights.stride + k] : 0.0f;
    }
    for (int r = 0; r < tile; ++r) {
      for (int c = 0; c < tile; ++c) dots[r][c] += vector[r] * weight[c];
    }
  }
  for (int distance = 16; distance > 0; distance /= 2) {
    for (auto& row : dots) {
      for (float& dot : row) dot += __shfl_xor_sync(all_lanes, dot, distance);
    }
  }
}

// dots[row][column], without the run-time index that would move the array out of registers.
__device__ float pick(const float (&dots)[tile][tile], int row, int column) {
  float picked = 0;
  for (int r = 0; r < tile; ++r) {
    for (int c = 0; c < tile; ++c) picked = r == row && c == column ? dots[r][c] : picked;
  }
  return picked;
}

// [region kernel]
// A warp takes the four gates of one unit, for four sequences. Then a lane finishes each sequence.
__global__ void fused_step_kernel(float* hidden, float* cell, float* sums,
                                  const float* hidden_before, const float* cell_before,
                                  const float* transposed,  // Wh as [4, width, width]
                                  int batch, int width) {
  const int unit = blockIdx.y * warps + threadIdx.y, sequence = blockIdx.x * tile;
  if (unit >= width) return;

  float dots[tile][tile] = {};
  dot_products(dots, {hidden_before + sequence * width, width, batch - sequence},
               {transposed + unit * width, width * width, 4}, width);

  const int row = threadIdx.x;
  if (row >= tile || sequence + row >= batch) return;
  const int at = (sequence + row) * width + unit, first = (sequence + row) * 4 * width + unit;
  PerGate total = load_gates(sums + first, width);
  total += {pick(dots, row, 0), pick(dots, row, 1), pick(dots, row, 2), pick(dots, row, 3)};
  store_gates(sums + first, width, total);

  const UnitStep step(total, cell_before[at]);
  cell[at] = step.cell;
  hidden[at] = step.hidden();
}
// [endregion]

// A warp takes four units of four sequences. It multiplies the d_sums of the step after this one
// to get their d_hidden, and then a lane finishes each unit.
__global__ void fused_step_backward_kernel(float* d_sums, float* d_cell, const float* d_sums_after,
                                           const float* d_output, const float* sums,
                                           const float* cell_before,
                                           const float* weights,  // Wh [width, 4 * width]
                                           int batch, int width) {
  const int unit = (blockIdx.y * warps + threadIdx.y) * tile, sequence = blockIdx.x * tile;
  if (unit >= width) return;

  float dots[tile][tile] = {};
  dot_products(dots, {d_sums_after + sequence * 4 * width, 4 * width, batch - sequence},
               {weights + unit * 4 * width, 4 * width, width - unit}, 4 * width);

  const int row = threadIdx.x / tile, column = threadIdx.x % tile;
  if (row >= tile || sequence + row >= batch || unit + column >= width) return;
  const int at = (sequence + row) * width + unit + column;
  const int first = (sequence + row) * 4 * width + unit + column;
  step_unit_backward(d_sums + first, d_cell[at], d_output[at] + pick(dots, row, column),
                     sums + first, cell_before[at], width);
}

void forward(Context& context, const LstmTrace& trace, Tensor input, const LstmWeights& weights) {
  const int batch = trace.batch(), width = trace.width();
  multiply_all_inputs(context, trace, input, weights);
  const Scratch transposed(context, {4 * width, width, 1});  // so that lanes read side by side
  swap_axes(context, transposed, weights.hidden.reshaped({width, 4 * width, 1}));

  const Span span(context, "fused steps");
  const dim3 grid(blocks_for(batch, tile), blocks_for(width, warps)), block(32, warps);
  for (int64_t t = 0; t < trace.steps(); ++t) {
    fused_step_kernel<<<grid, block>>>(trace.hidden[t + 1].floats(), trace.cell[t + 1].floats(),
                                       trace.sums[t].floats(), trace.hidden[t].floats(),
                                       trace.cell[t].floats(), transposed.floats(), batch, width);
    CUDA_CHECK_LAUNCH();
  }
}

// A kernel joins one step's matmul to the gates of the step before, which leaves the last step's
// gates and the first step's matmul on their own.
void backward(Context& context, const LstmGradients& d, const LstmTrace& trace, Tensor input,
              const LstmWeights& weights) {
  const int batch = trace.batch(), width = trace.width();
  const int64_t last = trace.steps() - 1;
  const Scratch d_sums(context, trace.sums.shape);
  gates_backward(context, d_sums[last], d.state, d.output[last], trace.sums[last],
                 trace.cell[last]);
  {
    const Span span(context, "fused steps");
    const dim3 grid(blocks_for(batch, tile), blocks_for(width, warps * tile)), block(32, warps);
    for (int64_t t = last - 1; t >= 0; --t) {
      fused_step_backward_kernel<<<grid, block>>>(
          d_sums[t].floats(), d.state.cell.floats(), d_sums[t + 1].floats(), d.output[t].floats(),
          trace.sums[t].floats(), trace.cell[t].floats(), weights.hidden.floats(), batch, width);
      CUDA_CHECK_LAUNCH();
    }
  }
  matmul(context, d.state.hidden, d_sums[0], weights.hidden.transposed());
  multiply_all_gradients(context, d, d_sums, trace, input, weights);
}

}  // namespace

const Recurrence fused_gates{forward, backward};

}  // namespace pop::fast
