// The emulator's stand-in for NVIDIA's header of this name. A reduction orders no memory.
#pragma once
#pragma GCC system_header

#include "../cooperative_groups.h"
#include "../emulator/groups/operators.h"

namespace cooperative_groups {

template <unsigned Size, class Parent, class T, class Op>
POP_INLINE auto reduce(const thread_block_tile<Size, Parent>& tile, T value, Op op) {
  details::Combined<T, Op> all = value;
  const details::TileInWarp<(Size < warpSize ? Size : warpSize)> warp(0, 1);
  for (unsigned step = warp.size() / 2; step > 0; step /= 2)
    all = op(all, warp.shfl_xor(all, step));
  for (unsigned step = Size / 2; step >= warpSize; step /= 2) {
    all = op(all, tile.shfl(all, tile.thread_rank() ^ step));
  }
  return all;
}

template <class T, class Op>
POP_INLINE auto reduce(const coalesced_group& group, T value, Op op) {
  const details::Combined<T, Op> own = value;
  return group.shfl(details::scan(group, own, op), group.size() - 1);
}

template <class Group, class Atomic, class T, class Op>
POP_INLINE void reduce_update_async(const Group& group, Atomic&& atomic, T value, Op op) {
  const auto all = reduce(group, value, op);
  if (group.thread_rank() == 0) details::update(atomic, all, op, 0);
}

template <class Group, class Target, class T, class Op>
POP_INLINE void reduce_store_async(const Group& group, Target&& target, T value, Op op) {
  const auto all = reduce(group, value, op);
  if (group.thread_rank() != 0) return;
  if constexpr (std::is_pointer_v<std::decay_t<Target>>) {
    *target = all;
  } else {
    target.store(all, cuda::memory_order_relaxed);
  }
}

}  // namespace cooperative_groups
