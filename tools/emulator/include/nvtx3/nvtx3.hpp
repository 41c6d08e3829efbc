// The emulator's stand-in for NVIDIA's header of this name. Its ranges and their attributes accept
// any arguments, and do nothing.
#pragma once
#pragma GCC system_header

#include "nvToolsExt.h"

#define NVTX3_FUNC_RANGE() ((void)0)
#define NVTX3_FUNC_RANGE_IN(Domain) ((void)0)
#define NVTX3_FUNC_RANGE_IF(condition) ((void)(condition))
#define NVTX3_FUNC_RANGE_IF_IN(Domain, condition) ((void)(condition))

namespace nvtx3 {
inline namespace v1 {

struct domain {
  struct global {};

  template <class Domain = global>
  static const domain& get() {
    static const domain only;
    return only;
  }
  operator nvtxDomainHandle_t() const { return nullptr; }
};

#define POP_IGNORES(Name)                  \
  struct Name {                            \
    template <class... Arguments>          \
    constexpr Name(const Arguments&...) {} \
  };
POP_IGNORES(rgb)
POP_IGNORES(argb)
POP_IGNORES(color)
POP_IGNORES(category)
POP_IGNORES(message)
POP_IGNORES(payload)
POP_IGNORES(event_attributes)
POP_IGNORES(range_handle)

#define POP_RANGE(name)                    \
  template <class Domain = domain::global> \
  POP_IGNORES(name##_in)                   \
  using name = name##_in<>;
POP_RANGE(scoped_range)
POP_RANGE(unique_range)
#undef POP_RANGE
#undef POP_IGNORES

#define POP_REGISTERED(name)                   \
  template <class Domain = domain::global>     \
  struct name##_in {                           \
    template <class... Arguments>              \
    explicit name##_in(const Arguments&...) {} \
    template <class Tag>                       \
    static const name##_in& get() {            \
      static const name##_in only;             \
      return only;                             \
    }                                          \
  };                                           \
  using name = name##_in<>;
POP_REGISTERED(named_category)
POP_REGISTERED(registered_string)
#undef POP_REGISTERED

#define POP_CALL(Result, name)                                 \
  template <class... Arguments>                                \
  Result name(const Arguments&...) {                           \
    return Result();                                           \
  }                                                            \
  template <class Domain = domain::global, class... Arguments> \
  Result name##_in(const Arguments&...) {                      \
    return Result();                                           \
  }
POP_CALL(void, mark)
POP_CALL(range_handle, start_range)
POP_CALL(void, end_range)
#undef POP_CALL

}  // namespace v1
}  // namespace nvtx3
