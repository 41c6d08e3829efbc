// The emulator's stand-in for NVIDIA's header of this name. A scan orders no memory.
#pragma once
#pragma GCC system_header

#include "../cooperative_groups.h"
#include "../emulator/groups/operators.h"

namespace cooperative_groups {
namespace details {

template <class Group, class T>
POP_INLINE T of_previous_thread(const Group& group, T value) {
  const unsigned rank = group.thread_rank();
  const T previous = group.shfl(value, rank > 0 ? rank - 1 : 0);
  return rank > 0 ? previous : T{};
}

// Adds the group's total to the atomic, and gives every thread what that held.
template <class Group, class Atomic, class T, class Op>
POP_INLINE T reserve(const Group& group, Atomic& atomic, T inclusive, Op& op) {
  const unsigned last = group.size() - 1;
  return group.shfl(group.thread_rank() == last ? update(atomic, inclusive, op, 0) : T{}, last);
}

}  // namespace details

template <class Group, class T, class Op = plus<T>>
POP_INLINE auto inclusive_scan(const Group& group, T value, Op op = {}) {
  return details::scan<Group, details::Combined<T, Op>>(group, value, op);
}

template <class Group, class T, class Op = plus<T>>
POP_INLINE auto exclusive_scan(const Group& group, T value, Op op = {}) {
  return details::of_previous_thread(group, inclusive_scan(group, value, op));
}

template <class Group, class Atomic, class T, class Op = plus<T>>
POP_INLINE auto inclusive_scan_update(const Group& group, Atomic&& atomic, T value, Op op = {}) {
  const auto inclusive = inclusive_scan(group, value, op);
  return op(details::reserve(group, atomic, inclusive, op), inclusive);
}

template <class Group, class Atomic, class T, class Op = plus<T>>
POP_INLINE auto exclusive_scan_update(const Group& group, Atomic&& atomic, T value, Op op = {}) {
  const auto inclusive = inclusive_scan(group, value, op);
  const auto old = details::reserve(group, atomic, inclusive, op);
  return op(old, details::of_previous_thread(group, inclusive));
}

}  // namespace cooperative_groups
