// CUB's reductions and scans of a warp. As on a GPU they are shuffles, and order no memory.
#pragma once

#include "basics.h"

namespace cub {
namespace detail {

// The caller's place among `count` neighbouring lanes.
struct Lanes {
  POP_INLINE explicit Lanes(int count, int present = warpSize)
      : count(count < present ? count : present),
        first(count & (count - 1) ? 0 : pop_emulator::lane_in_warp() & -count),
        rank(pop_emulator::lane_in_warp() - first) {}

  template <class T>
  POP_INLINE T fetch(T value, int source) const {
    using namespace pop_emulator;
    const int lane = first + (source >= 0 && source < count ? source : rank);
    return shuffle_object(WarpOp::shuffle, lowest_lanes(count) << first, value, lane);
  }
  POP_INLINE unsigned ballot(bool vote) const {
    return __ballot_sync(pop_emulator::lowest_lanes(count) << first, vote) >> first;
  }

  // Of the values from the caller's up to that of lane `end`.
  template <class T, class Op>
  POP_INLINE T reduce(T value, Op op, int end) const {
    for (int step = 1; step < count; step *= 2) {
      const T later = fetch(value, rank + step);
      if (rank + step < end && rank + step < count) value = op(value, later);
    }
    return value;
  }

  template <class T, class Op>
  POP_INLINE T scan(T value, Op op) const {
    for (int step = 1; step < count; step *= 2) {
      const T earlier = fetch(value, rank - step);
      if (rank >= step) value = op(earlier, value);
    }
    return value;
  }

  int count, first, rank;
};

}  // namespace detail

// Only the first lane, or that of each segment, gets the result.
template <class T, int Threads = warpSize, int = 0>
class WarpReduce {
 public:
  struct TempStorage : Uninitialized<NullType> {};
  POP_INLINE WarpReduce(TempStorage&) {}

  template <class Op>
  POP_INLINE T Reduce(T value, Op op, int valid = Threads) {
    return lanes_.reduce(value, op, valid);
  }
  POP_INLINE T Sum(T value, int valid = Threads) { return Reduce(value, cub::Sum(), valid); }
  POP_INLINE T Min(T value, int valid = Threads) { return Reduce(value, cub::Min(), valid); }
  POP_INLINE T Max(T value, int valid = Threads) { return Reduce(value, cub::Max(), valid); }

  template <class Flag, class Op>
  POP_INLINE T TailSegmentedReduce(T value, Flag is_last, Op op) {
    return up_to(lanes_.ballot(is_last), value, op);
  }
  template <class Flag, class Op>
  POP_INLINE T HeadSegmentedReduce(T value, Flag is_first, Op op) {
    return up_to(lanes_.ballot(is_first) >> 1, value, op);
  }
  template <class Flag>
  POP_INLINE T TailSegmentedSum(T value, Flag is_last) {
    return TailSegmentedReduce(value, is_last, cub::Sum());
  }
  template <class Flag>
  POP_INLINE T HeadSegmentedSum(T value, Flag is_first) {
    return HeadSegmentedReduce(value, is_first, cub::Sum());
  }

 private:
  template <class Op>
  POP_INLINE T up_to(unsigned tails, T value, Op op) {
    const unsigned ahead = tails >> lanes_.rank;
    return Reduce(value, op, ahead ? lanes_.rank + __builtin_ctz(ahead) + 1 : Threads);
  }

  detail::Lanes lanes_{Threads};
};

template <class T, int Threads = warpSize, int = 0>
class WarpScan {
  template <class Op>
  using IfOperator = std::enable_if_t<std::is_invocable_v<Op&, T&, T&>>;

 public:
  struct TempStorage : Uninitialized<NullType> {};
  POP_INLINE WarpScan(TempStorage&) {}

  POP_INLINE T Broadcast(T value, unsigned source) { return lanes_.fetch(value, source); }

  template <class Op>
  POP_INLINE void InclusiveScan(T value, T& result, Op op) {
    result = lanes_.scan(value, op);
  }
  template <class Op, class = IfOperator<Op>>
  POP_INLINE void InclusiveScan(T value, T& result, Op op, T& total) {
    result = scan(value, op, total);
  }
  template <class Op, class = IfOperator<Op>>
  POP_INLINE void InclusiveScan(T value, T& result, T initial, Op op) {
    result = op(initial, lanes_.scan(value, op));
  }
  template <class Op>
  POP_INLINE void InclusiveScan(T value, T& result, T initial, Op op, T& total) {
    result = op(initial, scan(value, op, total));
  }

  template <class Op>
  POP_INLINE void ExclusiveScan(T value, T& result, Op op) {
    result = previous(lanes_.scan(value, op));
  }
  template <class Op, class = IfOperator<Op>>
  POP_INLINE void ExclusiveScan(T value, T& result, Op op, T& total) {
    result = previous(scan(value, op, total));
  }
  template <class Op, class = IfOperator<Op>>
  POP_INLINE void ExclusiveScan(T value, T& result, T initial, Op op) {
    T inclusive;
    Scan(value, inclusive, result, initial, op);
  }
  template <class Op>
  POP_INLINE void ExclusiveScan(T value, T& result, T initial, Op op, T& total) {
    const T before = previous(scan(value, op, total));
    result = lanes_.rank > 0 ? T(op(initial, before)) : initial;
  }

  template <class Op>
  POP_INLINE void Scan(T value, T& inclusive, T& exclusive, Op op) {
    exclusive = previous(inclusive = lanes_.scan(value, op));
  }
  template <class Op>
  POP_INLINE void Scan(T value, T& inclusive, T& exclusive, T initial, Op op) {
    const T before = previous(inclusive = op(initial, lanes_.scan(value, op)));
    exclusive = lanes_.rank > 0 ? before : initial;
  }

  template <class... Total>
  POP_INLINE void InclusiveSum(T value, T& result, Total&... total) {
    InclusiveScan(value, result, Sum(), total...);
  }
  template <class... Total>
  POP_INLINE void ExclusiveSum(T value, T& result, Total&... total) {
    ExclusiveScan(value, result, T{}, Sum(), total...);
  }

 private:
  template <class Op>
  POP_INLINE T scan(T value, Op op, T& total) {
    value = lanes_.scan(value, op);
    total = Broadcast(value, Threads - 1);
    return value;
  }
  POP_INLINE T previous(T value) { return lanes_.fetch(value, lanes_.rank - 1); }

  detail::Lanes lanes_{Threads};
};

}  // namespace cub
