// GELU on the CPU: threads share the elements, and each takes a vector of them at a time.
#include "05_gpt_mini/fast/quick_gelu.hpp"
#include "05_gpt_mini/fast/versions.hpp"
#include "common/fast/each_element.hpp"

namespace pop::fast {

void gelu_vectors(Context&, Tensor out, Tensor in) {
  float* y = out.floats();
  const float* x = in.floats();
  const int64_t count = in.count();
  each_element(0, count, count >= elements_worth_threads,
               [=](int64_t i) { y[i] = quick_gelu(x[i]); });
}

void gelu_backward_vectors(Context&, Tensor d_in, Tensor d_out, Tensor in) {
  float* d_x = d_in.floats();
  const float *d_y = d_out.floats(), *x = in.floats();
  const int64_t count = in.count();
  each_element(0, count, count >= elements_worth_threads,
               [=](int64_t i) { d_x[i] = d_y[i] * quick_gelu_slope(x[i]); });
}

}  // namespace pop::fast
