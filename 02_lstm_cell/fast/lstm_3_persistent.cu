// Rung 3: one launch for all steps, with Wh in registers throughout. The kernels are in
// lstm/persistent_kernels.cuh. Here each thread multiplies, and blocks talk through the L2 cache.
#include "02_lstm_cell/fast/lstm/persistent.cuh"

#include "02_lstm_cell/fast/lstm/global_exchange.cuh"
#include "02_lstm_cell/fast/lstm/thread_tile.cuh"
#include "02_lstm_cell/versions.hpp"

namespace pop::fast {

using Rung = Persistent<ThreadTile, GlobalExchange>;

bool persistent_accepts(const Context& context, const LstmShape& shape) {
  return Rung::accepts(context, shape);
}

const Recurrence persistent{Rung::forward, Rung::backward};

}  // namespace pop::fast
