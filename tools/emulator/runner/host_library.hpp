// The parts of the C and C++ libraries that people reach for in a kernel, and that nvcc keeps to
// the host. What is not listed passes.
#pragma once

#include <string>
#include <string_view>

namespace pop_emulator {

struct HostLibrary {
  enum Kind {
    never,
    algorithm,     // constexpr since C++20
    is_constexpr,  // taken with --expt-relaxed-constexpr
  };

  Kind kind;
  std::string_view names, advice;
};

// "std::vector" for "std::__cxx11::vector::size". Other names stay as they are.
std::string library_name(const std::string& qualified_name);

const HostLibrary* host_library_of(const std::string& name);  // or null

}  // namespace pop_emulator
