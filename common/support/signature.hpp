// What a table of versions needs to know of an operation's arguments, whatever they are.
#pragma once

#include <array>
#include <type_traits>

#include "common/context.hpp"

namespace pop {

// A version's code is a function, and the functions around it take the same arguments. Where
// forward and backward must match, the code is a struct of both that names its own `Accepts`.
template <class Code>
struct Signature {
  using Accepts = typename Code::Accepts;
  using Prepare = void();
};
template <class Result, class... Arguments>
struct Signature<Result(Context&, Arguments...)> {
  using Accepts = bool(const Context&, Arguments...);
  using Prepare = bool(Context&, Arguments...);
};
template <class Code>
using Accepts = typename Signature<Code>::Accepts;
template <class Code>
using Prepare = typename Signature<Code>::Prepare;

// A struct that holds tensors lists them in a function beside it, tensors_in(). One that is large
// enough to hold any does not compile here without.
template <class Argument, class Visit>
void for_each_tensor(Argument& argument, const Visit& visit) {
  if constexpr (std::is_same_v<Argument, Tensor>) {
    visit(argument);
  } else if constexpr (sizeof argument >= sizeof(Tensor)) {
    for (Tensor* tensor : tensors_in(argument)) visit(*tensor);
  }
}

// Throws unless every tensor among the arguments lies on the context's device: a pointer does not
// say whose memory it points to.
template <class... Arguments>
void expect_on_device(const Context& context, const char* operation, Arguments... arguments) {
  const auto check = [&](const Tensor& x) { expect_device(operation, x, context.device()); };
  (for_each_tensor(arguments, check), ...);
}

}  // namespace pop
