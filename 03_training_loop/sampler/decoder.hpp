// Reads one text a little at a time, and remembers it: in a recurrent state, or in a cache.
#pragma once

#include "common/buffer.hpp"

namespace pop {

// A decoder needs only its model's parameters, and owns the rest of its memory.
class Decoder {
 public:
  virtual ~Decoder() = default;
  virtual void reset() = 0;  // forgets the text

  // Reads at least one more token, and no more than the model's window in all. Returns the logits
  // of the next token: f32 [at least vocabulary], on the device, valid until the next call.
  virtual Tensor feed(const std::vector<int>& ids) = 0;

  // Brings a drawn token to the host. Meanwhile a tuned decoder may start to read it.
  virtual int fetch(Tensor token) { return download_ints(token)[0]; }

  // Forgets all but the first `length` tokens, if it can, and returns how many. 0 needs a reset().
  virtual int64_t rewind(int64_t /*length*/) { return 0; }

  // Turns its first text into a batch of up to `texts` copies, which may grow to `length` tokens,
  // and returns how many. With several, feed() takes [texts, tokens] and gives a row for each.
  virtual int64_t branch(int64_t /*texts*/, int64_t /*length*/) { return 1; }
};

}  // namespace pop
