// The LSTM's kernel with three blocks. Each thread reads and writes only its own element of the
// state, so it can do so in place.
#include "02_lstm_cell/gates.hpp"
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

__global__ void gru_kernel(float* hidden, const float* x, const float* h, int64_t batch,
                           int64_t width) {
  const int64_t at = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (at >= batch * width) return;

  const int64_t first = at / width * 3 * width + at % width;
  const float reset = sigmoid(x[first] + h[first]);
  const float keep = sigmoid(x[first + width] + h[first + width]);
  const float fresh = tanhf(x[first + 2 * width] + reset * h[first + 2 * width]);
  hidden[at] = keep * hidden[at] + (1 - keep) * fresh;
}

void gru(Context&,
         Tensor hidden,  // [batch, width]
         Tensor x,       // [batch, 3, width]
         Tensor h) {     // [batch, 3, width]
  const int64_t batch = hidden.size(0), width = hidden.size(1);
  gru_kernel<<<blocks_for(batch * width, 256), 256>>>(hidden.floats(), x.floats(), h.floats(),
                                                      batch, width);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
