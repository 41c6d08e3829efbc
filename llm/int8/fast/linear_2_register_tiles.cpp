// Rung 2: as many tokens at a time as the registers have room for. A prefill is bound by
// arithmetic, and so its tokens share the work of loading the weights.
#include "llm/int8/fast/bands.hpp"

namespace pop::fast {

void int8_linear_register_tiles(Context& context, Tensor out, Tensor in, Tensor weight,
                                Tensor bias) {
#if defined(__AVX512BW__) || defined(__aarch64__)
  constexpr int registers = 32;
#else
  constexpr int registers = 16;
#endif
  constexpr int tokens = std::min(registers / 2 / dots::vectors, 8);  // half of them hold sums
  dots::multiply<tokens, 1>(context, out, in, weight, bias);
}

}  // namespace pop::fast
