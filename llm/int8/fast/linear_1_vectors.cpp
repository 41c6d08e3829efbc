// Rung 1: vector instructions and threads, for one token and one band at a time.
#include "llm/int8/fast/bands.hpp"

namespace pop::fast {

void int8_linear_vectors(Context& context, Tensor out, Tensor in, Tensor weight, Tensor bias) {
  dots::multiply<1, 1>(context, out, in, weight, bias);
}

}  // namespace pop::fast
