// Rung 7: a persistent kernel. The start of one tile and the end of another overlap with
// arithmetic.
#include "02_lstm_cell/fast/matmul_hopper_persistent.cuh"
#include "02_lstm_cell/matmul.hpp"
#include "02_lstm_cell/versions.hpp"

namespace pop::fast {

void matmul_persistent(Context& context, Tensor out, Tensor a, Tensor b, Tensor plus) {
  const hopper::Destination to{as_matrix<bf16>(out), as_matrix<bf16>(plus)};
  hopper::multiply<hopper::AddOperand, false, 1>(context, to, a, b);
}

}  // namespace pop::fast
