#include "02_lstm_cell/versions.hpp"

#include "02_lstm_cell/matmul.hpp"
#include "common/buffer.hpp"
#include "common/random.hpp"
#include "common/timing.hpp"

namespace pop {

// The numbers are random, since a GPU multiplies zeros with less power, and so at a higher clock.
double tensor_core_limit(Context* context) {
  if (!context || context->emulated() || context->predicted()) return 0;
  if (context->type() == Type::f32) return 0;
  const Type type = context->type();
  constexpr int64_t n = 4096, band = 256;
  const Buffer some = upload(*context, Random(1).uniforms(band * n), {band, n}, type);
  const Buffer a(*context, "a large matmul", {n, n}, type);
  const Buffer out(*context, "a large matmul", {n, n}, type);
  for (int64_t row = 0; row < n; row += band) copy(a.slice(0, row, band), some);

  const Work work{0, 2.0 * n * n * n};
  const Timing timing = measure(*context, work, [&] { matmul(*context, out, a, a); });
  return 1e3 * work.flops / timing.fastest;
}

}  // namespace pop
