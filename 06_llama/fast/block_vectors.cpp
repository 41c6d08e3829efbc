// The block's operations on the CPU. Threads share the rows, and the compiler turns the loop along
// a row into vector instructions.
#include "02_lstm_cell/fast/lstm/unit.hpp"
#include "02_lstm_cell/versions.hpp"
#include "05_gpt_mini/fast/versions.hpp"
#include "06_llama/versions.hpp"
#include "common/fast/each_element.hpp"

namespace pop::fast {
namespace {

void rotate(Tensor x, Tensor table, float direction) {
  const int64_t length = x.size(1), tokens = x.size(0) * length;
  const int64_t heads = x.size(2), half = x.size(3) / 2;
  float* all = x.floats();
  const float* rows = table.floats();
#pragma omp parallel for if (x.count() >= elements_worth_threads)
  for (int64_t token = 0; token < tokens; ++token) {
    const float *cosines = rows + token % length * 2 * half, *sines = cosines + half;
    for (int64_t head = 0; head < heads; ++head) {
      float* numbers = all + (token * heads + head) * 2 * half;
#pragma omp simd
      for (int64_t i = 0; i < half; ++i) {
        const float a = numbers[i], b = numbers[i + half], sine = direction * sines[i];
        numbers[i] = a * cosines[i] - b * sine;
        numbers[i + half] = a * sine + b * cosines[i];
      }
    }
  }
}

}  // namespace

void rms_norm_vectors(Context&, Tensor out, Tensor rrms, Tensor in, Tensor weight, float epsilon) {
  const int64_t rows = in.size(0), width = in.size(1);
  float *outs = out.floats(), *scales = rrms.floats();
  const float *ins = in.floats(), *w = weight.floats();
#pragma omp parallel for if (in.count() >= elements_worth_threads)
  for (int64_t row = 0; row < rows; ++row) {
    const float* x = ins + row * width;
    float* y = outs + row * width;
    float squares = 0;
#pragma omp simd reduction(+ : squares)
    for (int64_t i = 0; i < width; ++i) squares += x[i] * x[i];
    const float scale = scales[row] = 1 / std::sqrt(squares / width + epsilon);
#pragma omp simd
    for (int64_t i = 0; i < width; ++i) y[i] = x[i] * scale * w[i];
  }
}

// Each thread takes a band of rows, and has partial sums of its own for the weight's gradient.
void rms_norm_backward_vectors(Context& context, Tensor d_in, Tensor d_weight, Tensor d_out,
                               Tensor rrms, Tensor in, Tensor weight) {
  const int64_t rows = in.size(0), width = in.size(1);
  const int64_t bands = in.count() >= elements_worth_threads ? cpu_threads() : 1;
  const Scratch partials(context, {bands, width});
  zero(partials);
  float *d_ins = d_in.floats(), *sums = partials.floats();
  const float *d_outs = d_out.floats(), *scales = rrms.floats();
  const float *ins = in.floats(), *w = weight.floats();
#pragma omp parallel for if (bands > 1)
  for (int64_t band = 0; band < bands; ++band) {
    float* d_w = sums + band * width;
    for (int64_t row = rows * band / bands; row < rows * (band + 1) / bands; ++row) {
      const float *x = ins + row * width, *d_y = d_outs + row * width, scale = scales[row];
      float* d_x = d_ins + row * width;
      float stretch = 0;
#pragma omp simd reduction(+ : stretch)
      for (int64_t i = 0; i < width; ++i) {
        const float share = d_y[i] * x[i] * scale;
        stretch += share * w[i];
        d_w[i] += share;
      }
      stretch /= width;
#pragma omp simd
      for (int64_t i = 0; i < width; ++i)
        d_x[i] += scale * (d_y[i] * w[i] - x[i] * scale * stretch);
    }
  }
  cpu::add_column_sums(context, d_weight, partials);
}

void rope_vectors(Context&, Tensor x, Tensor table) { rotate(x, table, 1); }
void rope_backward_vectors(Context&, Tensor d_x, Tensor table) { rotate(d_x, table, -1); }

void swiglu_vectors(Context&, Tensor out, Tensor gate, Tensor up) {
  float* y = out.floats();
  const float *g = gate.floats(), *u = up.floats();
  const int64_t count = out.count();
  each_element(0, count, count >= elements_worth_threads,
               [=](int64_t i) { y[i] = g[i] * quick_sigmoid(g[i]) * u[i]; });
}

void swiglu_backward_vectors(Context&, Tensor d_gate, Tensor d_up, Tensor d_out, Tensor gate,
                             Tensor up) {
  float *d_g = d_gate.floats(), *d_u = d_up.floats();
  const float *d_y = d_out.floats(), *g = gate.floats(), *u = up.floats();
  const int64_t count = d_out.count();
  each_element(0, count, count >= elements_worth_threads, [=](int64_t i) {
    const float x = g[i], sigmoid = quick_sigmoid(x), passed = d_y[i] * sigmoid;
    d_g[i] = passed * u[i] * (1 + x * (1 - sigmoid));
    d_u[i] = passed * x;
  });
}

}  // namespace pop::fast
