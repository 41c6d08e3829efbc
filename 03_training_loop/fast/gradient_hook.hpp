// A tuned model may tell how far its backward pass has got, so that finished gradients can be put
// to use while it works on the others.
#pragma once

#include <functional>

#include "common/tensor.hpp"

namespace pop::fast {

struct GradientHook {
  // If set, it is given a decaying weight's gradient once that one is ready, and so are those of
  // all decaying weights that follow it in the table.
  std::function<void(Tensor)> gradient_ready;
};

}  // namespace pop::fast
