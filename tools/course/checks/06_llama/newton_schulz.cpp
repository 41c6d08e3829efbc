#include <cmath>
#include <numeric>

#include "06_llama/muon/muon.hpp"
#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void orthogonalise_each(Context&, Tensor out, Tensor gradients);
}

// X Xᵀ Y, for two matrices of one shape.
inline std::vector<double> gram_times(const std::vector<double>& x, const std::vector<double>& y,
                                      int64_t rows, int64_t columns) {
  std::vector<double> out(x.size());
  for (int64_t i = 0; i < rows; ++i) {
    for (int64_t j = 0; j < rows; ++j) {
      double dot = 0;
      for (int64_t k = 0; k < columns; ++k) dot += x[i * columns + k] * x[j * columns + k];
      for (int64_t k = 0; k < columns; ++k) out[i * columns + k] += dot * y[j * columns + k];
    }
  }
  return out;
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor out, Tensor gradients) {
    const int64_t rows = out.size(1), columns = out.size(2);
    for (int64_t matrix = 0; matrix < out.size(0); ++matrix) {
      const float* g = gradients[matrix].floats();
      std::vector<double> x(g, g + rows * columns);
      const double norm = std::sqrt(std::inner_product(x.begin(), x.end(), x.begin(), 0.0));
      for (double& element : x) element /= norm + muon_epsilon;
      for (int step = 0; step < newton_schulz_steps; ++step) {
        const std::vector<double> cubed = gram_times(x, x, rows, columns);
        const std::vector<double> fifth = gram_times(x, cubed, rows, columns);
        for (size_t i = 0; i < x.size(); ++i) {
          x[i] = muon_a * x[i] + muon_b * cubed[i] + muon_c * fifth[i];
        }
      }
      std::copy(x.begin(), x.end(), out[matrix].floats());
    }
  };
  const auto orthogonalising = [=](Shape shape, const std::vector<float>& values = {}) {
    return [=](Trial& trial) {
      trial.sums_of(1 << 14);  // five steps can multiply an early rounding by 485
      trial.at_most(Cost::launches, 1);
      const Tensor gradients = values.empty() ? trial.input("gradients", shape, -5, 5)
                                              : trial.input("gradients", shape, values);
      trial.run(reference, exercise::orthogonalise_each, trial.output("out", shape), gradients);
    };
  };
  const int rows = check.odd(3, 7), columns = check.odd(11, 15);
  check.trial("the chapter's 2 x 2 matrix", orthogonalising({1, 2, 2}, {2.4f, -0.8f, 3.2f, 0.6f}));
  check.trial(concat("2 matrices of ", rows, " x ", columns), orthogonalising({2, rows, columns}));
  check.trial("a matrix of 16 x 9", orthogonalising({1, 16, 9}));
  check.trial("a gradient of zeros", orthogonalising({1, 1, 3}, {0, 0, 0}));
}
