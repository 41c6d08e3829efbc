// An operation has several versions: the CPU reference, the plain kernel, tuned ones. One table
// lists them. The front function picks from it, the tests check every row, `bench` times them.
#pragma once

#include <array>
#include <type_traits>
#include <vector>

#include "common/context.hpp"
#include "common/profile.hpp"

namespace pop {

enum class Path { cpu_plain, cpu_fast, gpu_plain, gpu_fast };

inline Device device_of(Path path) { return path < Path::gpu_plain ? Device::cpu : Device::gpu; }
inline Kernels kernels_of(Path path) {
  return path == Path::cpu_plain || path == Path::gpu_plain ? Kernels::plain : Kernels::fast;
}

// Throws unless every tensor among the arguments lies on the context's device: a pointer does not
// say whose memory it points to. A struct that holds tensors lists them in a function beside it,
// tensors_in(). One that is large enough to hold any does not compile here without.
template <class... Arguments>
void expect_on_device(const Context& context, const char* operation,
                      const Arguments&... arguments) {
  [[maybe_unused]] const auto check = [&](const auto& argument) {
    if constexpr (std::is_base_of_v<Tensor, std::decay_t<decltype(argument)>>) {
      expect_device(operation, argument, context.device());
    } else if constexpr (sizeof argument >= sizeof(Tensor)) {
      for (const Tensor& x : tensors_in(argument)) expect_device(operation, x, context.device());
    }
  };
  (check(arguments), ...);
}

// A version's code is a function, and its test of a problem takes the same arguments. Where
// forward and backward must match, the code is a struct of both that names its own `Accepts`.
template <class Code>
struct AcceptsOf {
  using Function = typename Code::Accepts;
};
template <class Result, class... Arguments>
struct AcceptsOf<Result(Context&, Arguments...)> {
  using Function = bool(const Context&, Arguments...);
};
template <class Code>
using Accepts = typename AcceptsOf<Code>::Function;

template <class Code>
struct Version {
  const char* name;
  Path path;
  Code* code;                        // null if this program was built without it
  Accepts<Code>* accepts = nullptr;  // null if it takes every problem on every card

  template <class... Problem>
  bool takes(const Context& context, const Problem&... problem) const {
    return code && (!accepts || accepts(context, problem...));
  }
};

template <class Code>
struct Versions {
  const char* operation;
  std::vector<Version<Code>> rows;  // for each device: the plain one first, the best one last

  // The last row that suits the context and takes the problem. So where no tuned version does,
  // the plain one runs.
  template <class... Problem>
  const Version<Code>& pick(const Context& context, const Problem&... problem) const {
    for (auto row = rows.rbegin(); row != rows.rend(); ++row) {
      bool allowed = context.fast() || kernels_of(row->path) == Kernels::plain;
      for (const void* unwanted : context.left_out) allowed = allowed && unwanted != &*row;
      if (device_of(row->path) == context.device() && allowed && row->takes(context, problem...)) {
        return *row;
      }
    }
    throw std::logic_error(concat("no version of ", operation, " runs on ", context.describe()));
  }

  template <class... Arguments>
  auto run(Context& context, const Arguments&... arguments) const {
    expect_on_device(context, operation, arguments...);
    if (context.fast() && !context.on_gpu()) pace_threads();
    const Span span(context, operation);
    return pick(context, arguments...).code(context, arguments...);
  }
};

}  // namespace pop
