// Softmax and loss on the CPU: threads share the rows, and vector instructions the logits.
#include <algorithm>
#include <cmath>

#include "02_lstm_cell/fast/lstm/unit.hpp"
#include "03_training_loop/versions.hpp"

namespace pop::fast {
namespace {

// Anything below e^-50 becomes 0: it changes no sum, and would lead to slow subnormal numbers.
float exp_of_negative(float x) { return x < -50 ? 0 : polynomial_exp(x); }

float softmax_row(float* z, int target, int vocabulary, const float* counted) {
  float largest = -INFINITY, sum = 0;
#pragma omp simd reduction(max : largest)
  for (int j = 0; j < vocabulary; ++j) largest = z[j] > largest ? z[j] : largest;
  const float target_logit = z[target] - largest;

  if (!counted) {
#pragma omp simd reduction(+ : sum)
    for (int j = 0; j < vocabulary; ++j) sum += exp_of_negative(z[j] - largest);
    return std::log(sum) - target_logit;
  }

  // The exponentials are kept in place, so that each is computed once.
#pragma omp simd reduction(+ : sum)
  for (int j = 0; j < vocabulary; ++j) {
    z[j] = exp_of_negative(z[j] - largest);
    sum += z[j];
  }
  const float scale = 1 / *counted, share = scale / sum;
  for (int j = 0; j < vocabulary; ++j) z[j] *= share;
  z[target] -= scale;
  return std::log(sum) - target_logit;
}

}  // namespace

void cross_entropy_threads(Context&, Tensor losses, Tensor logits, Tensor targets,
                           int64_t vocabulary, Tensor counted) {
  const int64_t rows = logits.size(0), columns = logits.size(1);
  float *const all_logits = logits.floats(), *const all_losses = losses.floats();
  const float* const count = counted.floats();
  const int* const all_targets = targets.ints();

#pragma omp parallel for if (rows * columns > 16384)
  for (int64_t row = 0; row < rows; ++row) {
    float* z = all_logits + row * columns;
    const int target = all_targets[row];
    all_losses[row] = target == masked ? 0 : softmax_row(z, target, vocabulary, count);
    if (count) std::fill(z + (target == masked ? 0 : vocabulary), z + columns, 0.0f);
  }
}

}  // namespace pop::fast
