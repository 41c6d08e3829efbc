// The emulator's stand-in for NVIDIA's header of this name.
#pragma once
#pragma GCC system_header

#include "../cooperative_groups.h"
#include "../emulator/libcudacxx/copies.h"

namespace cooperative_groups {

template <class Group, class T, class Size>
POP_INLINE void memcpy_async(const Group& group, T* to, const T* from, const Size& bytes) {
  pop_emulator::copy_as_group(group, to, from, bytes);
  pop_emulator::commit_copies();
}

// This one counts elements, and copies as many as both sides have.
template <class Group, class T, class ToSize, class FromSize>
POP_INLINE void memcpy_async(const Group& group, T* to, const ToSize& room, const T* from,
                             const FromSize& elements) {
  const size_t count = size_t(room) < size_t(elements) ? size_t(room) : size_t(elements);
  cooperative_groups::memcpy_async(group, to, from, count * sizeof(T));
}

template <unsigned Pending, class Group>
POP_INLINE void wait_prior(const Group& group) {
  pop_emulator::wait_for_copies(Pending);
  group.sync();
}

template <class Group>
POP_INLINE void wait(const Group& group) {
  wait_prior<0>(group);
}

}  // namespace cooperative_groups
