// Rung 3: decoding waits for memory. A core's prefetcher runs only so far ahead of each stream of
// addresses that it finds. So with several streams, more bytes are on their way at once.
#include "llm/int8/fast/bands.hpp"

namespace pop::fast {

bool has_one_token(const Context&, Tensor, Tensor in, Tensor, Tensor) { return in.size(0) == 1; }

void int8_linear_streams(Context& context, Tensor out, Tensor in, Tensor weight, Tensor bias) {
  dots::multiply<1, 3>(context, out, in, weight, bias);
}

}  // namespace pop::fast
