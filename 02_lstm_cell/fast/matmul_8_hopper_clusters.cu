// Rung 8: clusters of two blocks. Their tiles lie one above the other and need the same part of b,
// so each fetches half of it for both. A third less is read from the L2 cache.
#include "02_lstm_cell/fast/matmul_hopper_persistent.cuh"
#include "02_lstm_cell/matmul.hpp"
#include "02_lstm_cell/versions.hpp"

namespace pop::fast {

void matmul_clusters(Context& context, Tensor out, Tensor a, Tensor b, Tensor plus) {
  const hopper::Destination to{as_matrix<bf16>(out), as_matrix<bf16>(plus)};
  if (rows_contiguous(b)) {
    hopper::multiply<hopper::AddOperand, false, 2>(context, to, a, b);
  } else {
    hopper::multiply<hopper::AddOperand, true, 2>(context, to, a, b);
  }
}

}  // namespace pop::fast
