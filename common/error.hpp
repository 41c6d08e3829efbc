// Errors are exceptions. A program catches them once, prints the message and exits.
#pragma once

#include <stdexcept>

#include "common/support/strings.hpp"

namespace pop {

// Something that the user gave us is wrong: a flag, a file, a prompt. The program exits with
// status 2; after any other exception, with 1.
struct InputError : std::runtime_error {
  template <class... Parts>
  explicit InputError(const Parts&... parts) : std::runtime_error(concat(parts...)) {}
};

// States what a function needs from its caller. Unlike assert(), it is never compiled out.
template <class... Parts>
void expect(bool condition, const Parts&... message) {
  if (!condition) throw std::invalid_argument(concat(message...));
}

}  // namespace pop
