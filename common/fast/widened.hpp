// Lets a plain kernel, which knows only f32, take part in a run in 16 bits. It works on f32 copies
// of its 16-bit tensors, and they are rounded back afterwards.
#pragma once

#include <deque>

#include "common/buffer.hpp"
#include "common/support/signature.hpp"

namespace pop {

class WideCopies {
 public:
  explicit WideCopies(Context& context) : context_(context) {}

  template <class Argument>
  Argument of(Argument argument) {
    for_each_tensor(argument, [this](Tensor& x) { x = is_16_bit(x.type) ? copy_of(x) : x; });
    return argument;
  }

  void round_back() const {
    for (size_t i = 0; i < originals_.size(); ++i) copy(originals_[i], copies_[i]);
  }

 private:
  // A tensor that is passed twice, as an input and as the output, is one copy too.
  Tensor copy_of(Tensor x) {
    for (size_t i = 0; i < originals_.size(); ++i) {
      const Tensor& known = originals_[i];
      if (known.data == x.data && known.shape == x.shape && known.stride(0) == x.stride(0)) {
        return copies_[i];
      }
    }
    originals_.push_back(x);
    copy(copies_.emplace_back(context_, x.shape), x);
    return copies_.back();
  }

  Context& context_;
  std::vector<Tensor> originals_;
  std::deque<Scratch> copies_;
};

template <auto* kernel>
struct Widened;

template <class... Arguments, void (*kernel)(Context&, Arguments...)>
struct Widened<kernel> {
  static void run(Context& context, Arguments... arguments) {
    WideCopies copies(context);
    kernel(context, copies.of(arguments)...);
    copies.round_back();
  }
};

}  // namespace pop
