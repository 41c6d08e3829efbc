// Thrust is the one that is installed. This comes before its headers, and gives it a device system
// that runs its sequential algorithms on the emulated GPU's memory: see library_call.h.
#pragma once
#pragma GCC system_header

#if __has_include(<thrust/version.h>)

#include "library_call.h"

// From version 2 on, Thrust brings a libcu++, which would look for the toolkit's headers.
#define CCCL_DISABLE_FP16_SUPPORT
#define CCCL_DISABLE_BF16_SUPPORT
#define CCCL_DISABLE_NVFP8_SUPPORT
#define CCCL_DISABLE_NVFP6_SUPPORT
#define CCCL_DISABLE_NVFP4_SUPPORT

#undef THRUST_DEVICE_SYSTEM
#define THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_CPP
#include <thrust/detail/config.h>
#include <thrust/detail/execution_policy.h>
#undef __THRUST_DEVICE_SYSTEM_NAMESPACE
#undef __THRUST_DEVICE_SYSTEM_ROOT
// clang-format off
#define __THRUST_DEVICE_SYSTEM_NAMESPACE emulated
#define __THRUST_DEVICE_SYSTEM_ROOT thrust/system/cpp
// clang-format on

namespace pop_emulator {
template <class Policy>
LibraryCall thrust_call(const thrust::detail::execution_policy_base<Policy>& policy,
                        const char* function = __builtin_FUNCTION());
}

// Each algorithm passes its policy through this function, in the statement that does the work. A
// temporary made here therefore lives exactly as long as the algorithm runs.
#define strip_const(policy) strip_const((::pop_emulator::thrust_call(policy), policy))

#include "thrust/policies.h"
// These need the policies.
#include "thrust/algorithms.h"
#include "thrust/memory.h"

#endif
