#include "06_llama/muon/operations.hpp"

namespace pop::cpu {

// [region nesterov]
void nesterov(Context&, Tensor direction, const MuonMatrix& matrix, const MuonStep& step) {
  const float squared_norm = *step.squared_norm.floats();
  if (!is_finite(squared_norm)) return zero(direction);
  const float clipping = clip_factor(squared_norm, step.settings.as<UpdateSettings>()->clip);
  const float mu = step.momentum;
  const Matrix d = as_matrix(direction);
  const Matrix g = as_matrix(matrix.gradients), m = as_matrix(matrix.means);

  for (int64_t row = 0; row < d.rows; ++row) {
    for (int64_t column = 0; column < d.columns; ++column) {
      const float gradient = clipping * g(row, column);
      m(row, column) = mu * m(row, column) + (1 - mu) * gradient;
      d(row, column) = mu * m(row, column) + (1 - mu) * gradient;
    }
  }
}
// [endregion]

void normalise(Context&, Tensor x, Tensor squared_norm) {
  const float norm = std::sqrt(*squared_norm.floats()) + muon_epsilon;
  float* values = x.floats();
  for (int64_t i = 0, count = x.count(); i < count; ++i) values[i] /= norm;
}

void blend(Context&, Tensor square, Tensor other, Shares shares) {
  const Matrix x = as_matrix(square), y = as_matrix(other);
  for (int64_t row = 0; row < x.rows; ++row) {
    for (int64_t column = 0; column < x.columns; ++column) {
      x(row, column) = shares.own * x(row, column) + shares.other * y(row, column);
    }
    x(row, row) += shares.identity;
  }
}

// [region descend]
void descend(Context&, const MuonMatrix& matrix, Tensor direction, const MuonStep& step) {
  const UpdateSettings s = *step.settings.as<UpdateSettings>();
  const float lr = is_finite(*step.squared_norm.floats()) ? step.lr_factor * s.lr : 0;
  const Matrix d = as_matrix(direction);
  const Matrix w = as_matrix(matrix.masters), g = as_matrix(matrix.gradients);

  for (int64_t row = 0; row < d.rows; ++row) {
    for (int64_t column = 0; column < d.columns; ++column) {
      w(row, column) -= lr * (matrix.gain * d(row, column) + s.weight_decay * w(row, column));
      g(row, column) = 0;
    }
  }
}
// [endregion]

}  // namespace pop::cpu
