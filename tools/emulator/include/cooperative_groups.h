// The emulator's stand-in for NVIDIA's header of this name.
#pragma once
#pragma GCC system_header

#include <utility>

#include "emulator/groups/blocks.h"
#include "emulator/groups/tiles.h"

namespace cooperative_groups {

template <class Group>
POP_INLINE void sync(const Group& group) {
  group.sync();
}

template <class Group>
POP_INLINE void synchronize(const Group& group) {
  group.sync();
}

template <class Group>
POP_INLINE auto thread_rank(const Group& group) {
  return group.thread_rank();
}

template <class Group>
POP_INLINE auto group_size(const Group& group) {
  return group.size();
}

template <class Group, class Function, class... Arguments>
POP_INLINE void invoke_one(const Group& group, Function&& function, Arguments&&... arguments) {
  if (group.thread_rank() == 0) function(static_cast<Arguments&&>(arguments)...);
}

template <class Group, class Function, class... Arguments>
POP_INLINE auto invoke_one_broadcast(const Group& group, Function&& function,
                                     Arguments&&... arguments) {
  std::decay_t<decltype(function(static_cast<Arguments&&>(arguments)...))> result{};
  if (group.thread_rank() == 0) result = function(static_cast<Arguments&&>(arguments)...);
  return group.shfl(result, 0);
}

}  // namespace cooperative_groups
