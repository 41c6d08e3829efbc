// thrust::device and thrust::cuda::par: which calls are the GPU's work, and in which stream.
#pragma once

#include <thrust/system/cpp/detail/execution_policy.h>

#include <string_view>

THRUST_NAMESPACE_BEGIN
namespace system::emulated {

struct tag;

template <class Derived>
struct execution_policy : system::detail::sequential::execution_policy<Derived> {
  using tag_type = tag;
  operator tag() const;
};

template <>
struct execution_policy<tag> : system::detail::sequential::execution_policy<tag> {};

struct tag : execution_policy<tag> {};

template <class Derived>
execution_policy<Derived>::operator tag() const {
  return {};
}

template <class Derived>
struct in_stream : execution_policy<Derived> {
  Derived on(cudaStream_t other) const {
    Derived policy = static_cast<const Derived&>(*this);
    policy.stream = other;
    return policy;
  }

  cudaStream_t stream = nullptr;
  bool waits = true;
};

// A copy between the host and the GPU is the GPU's work.
template <class Device, class Host>
Device& select_system(execution_policy<Device>& device, cpp::execution_policy<Host>&) {
  return static_cast<Device&>(device);
}

template <class Host, class Device>
Device& select_system(cpp::execution_policy<Host>&, execution_policy<Device>& device) {
  return static_cast<Device&>(device);
}

// Even par_nosync waits for an algorithm whose result the host needs.
inline bool returns_nothing_computed(std::string_view function) {
  function = function.substr(0, function.find('<'));
  for (const std::string_view start :
       {"adjacent_difference", "exclusive_scan", "fill", "for_each", "gather", "generate",
        "inclusive_scan", "replace", "reverse", "scatter", "sequence", "sort", "stable_sort",
        "swap_ranges", "tabulate", "transform", "uninitialized"}) {
    if (function.substr(0, start.size()) == start) return function != "transform_reduce";
  }
  return function == "copy" || function == "copy_n";
}

template <class Policy>
pop_emulator::LibraryCall call(const Policy& policy, const char* function) {
  if constexpr (std::is_base_of_v<in_stream<Policy>, Policy>) {
    return {"thrust", function, policy.stream, policy.waits || !returns_nothing_computed(function)};
  } else {
    constexpr bool on_device = std::is_base_of_v<execution_policy<Policy>, Policy>;
    if (strncmp(function, "two_system_", 11) == 0) function = "copy";
    return {on_device ? "thrust" : nullptr, function, nullptr, true};
  }
}

}  // namespace system::emulated
THRUST_NAMESPACE_END

template <class Policy>
pop_emulator::LibraryCall pop_emulator::thrust_call(
    const thrust::detail::execution_policy_base<Policy>& policy, const char* function) {
  return thrust::system::emulated::call(static_cast<const Policy&>(policy), function);
}

// It needs the tag.
#include <thrust/detail/allocator_aware_execution_policy.h>

THRUST_NAMESPACE_BEGIN
namespace system::emulated {
namespace detail {

struct par_t : in_stream<par_t>, thrust::detail::allocator_aware_execution_policy<in_stream> {
  constexpr explicit par_t(bool host_waits = true) { waits = host_waits; }
};

}  // namespace detail

constexpr detail::par_t par, par_nosync{false};

}  // namespace system::emulated

namespace system::cuda {
using namespace emulated;
}
namespace cuda {
using namespace system::emulated;
}
THRUST_NAMESPACE_END
