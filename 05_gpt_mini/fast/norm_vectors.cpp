// dropout_add_layer_norm on the CPU. Threads share the rows. All the work on a row is done while it
// is in the first-level cache, in loops that the compiler turns into vector instructions.
#include <cmath>

#include "02_lstm_cell/versions.hpp"
#include "05_gpt_mini/fast/norm_arguments.hpp"
#include "05_gpt_mini/fast/versions.hpp"
#include "common/buffer.hpp"

namespace pop::fast {
namespace {

void drop_row(float* values, const NormRows& n, int row) {
  if (!n.dropout.active()) return;
  const DropoutMask mask = n.mask(row);
  const uint32_t first = n.first_element(row);
  const int width = n.width;
#pragma omp simd
  for (int i = 0; i < width; ++i) values[i] *= mask.factor(first + i);
}

void add_row(float* out, const float* a, const float* b, int width) {  // b may be null
#pragma omp simd
  for (int i = 0; i < width; ++i) out[i] = b ? a[i] + b[i] : a[i];
}

void forward_row(const NormForward<float>& n, int row, float* added) {
  const int width = n.width;
  float *x = n.sum + n.start(row), *y = n.normed + n.start(row);
  add_row(added, n.branch + n.start(row), n.branch_bias, width);
  drop_row(added, n, row);
  add_row(x, added, n.stream ? n.stream + n.start(row) : nullptr, width);

  float total = 0, squares = 0;
#pragma omp simd reduction(+ : total)
  for (int i = 0; i < width; ++i) total += x[i];
  const float mean = total / width;
#pragma omp simd reduction(+ : squares)
  for (int i = 0; i < width; ++i) squares += (x[i] - mean) * (x[i] - mean);
  const float rstd = 1 / std::sqrt(squares / width + norm_epsilon);

#pragma omp simd
  for (int i = 0; i < width; ++i) y[i] = (x[i] - mean) * rstd * n.weight[i] + n.bias[i];
  n.statistics[2 * row] = mean;
  n.statistics[2 * row + 1] = rstd;
}

void backward_row(const NormBackward<float>& n, int row, float* partials) {
  const int width = n.width;
  float *d_branch_bias = partials, *d_weight = partials + width, *d_bias = partials + 2 * width;
  float *d_stream = n.d_stream + n.start(row), *d_branch = n.d_branch + n.start(row);
  const float *x = n.sum + n.start(row), *d_y = n.d_normed + n.start(row);
  const float mean = n.statistics[2 * row], rstd = n.statistics[2 * row + 1];

  float shift = 0, stretch = 0;
#pragma omp simd reduction(+ : shift, stretch)
  for (int i = 0; i < width; ++i) {
    const float unit = (x[i] - mean) * rstd, d_unit = d_y[i] * n.weight[i];
    shift += d_unit;
    stretch += d_unit * unit;
    d_weight[i] += d_y[i] * unit;
    d_bias[i] += d_y[i];
  }
  shift /= width;
  stretch /= width;
#pragma omp simd
  for (int i = 0; i < width; ++i) {
    const float unit = (x[i] - mean) * rstd;
    d_branch[i] = d_stream[i] += rstd * (d_y[i] * n.weight[i] - shift - unit * stretch);
  }
  drop_row(d_branch, n, row);
  add_row(d_branch_bias, d_branch_bias, d_branch, width);
}

}  // namespace

void norm_vectors(Context&, const Normed& out, Tensor stream, Tensor branch,
                  const NormWeights& weights, const Dropout& dropout) {
  const NormForward<float> n(out, stream, branch, weights, dropout);
#pragma omp parallel for if (branch.count() >= elements_worth_threads)
  for (int row = 0; row < n.rows; ++row) {
    forward_row(n, row, n.normed + n.start(row));  // which is free until the row's last step
  }
}

// Each thread takes a band of rows, and has partial sums of its own.
void norm_backward_vectors(Context& context, Tensor d_stream, Tensor d_branch,
                           const NormWeights& d_weights, Tensor d_normed, const Normed& saved,
                           const NormWeights& weights, const Dropout& dropout) {
  const int64_t width = d_stream.size(2);
  const int64_t bands = d_stream.count() >= elements_worth_threads ? cpu_threads() : 1;
  const Scratch partials(context, {bands, 3 * width});
  zero(partials);
  const NormBackward<float> n(d_stream, d_branch, partials, d_normed, saved, weights, dropout);
#pragma omp parallel for if (bands > 1)
  for (int64_t band = 0; band < bands; ++band) {
    for (int row = n.rows * band / bands; row < n.rows * (band + 1) / bands; ++row) {
      backward_row(n, row, n.partials + band * 3 * width);
    }
  }
  const Tensor totals[] = {d_weights.branch_bias, d_weights.weight, d_weights.bias};
  for (int i = 0; i < 3; ++i) {
    if (totals[i]) cpu::add_column_sums(context, totals[i], partials.slice(1, i * width, width));
  }
}

}  // namespace pop::fast
