// The groups that a kernel cuts out of its block: tiles, and any set of a warp's lanes.
#pragma once

#include "blocks.h"

namespace cooperative_groups {
namespace details {

using pop_emulator::lane_in_warp;
using pop_emulator::lowest_lanes;
using pop_emulator::shuffle_object;
using pop_emulator::WarpOp;

POP_INLINE unsigned rank_among(unsigned lanes, unsigned lane) {
  return __builtin_popcount(lanes & lowest_lanes(lane));
}

POP_INLINE unsigned without_lowest(unsigned lanes, unsigned count) {
  for (; count > 0 && lanes; --count) lanes &= lanes - 1;
  return lanes;
}

}  // namespace details

class coalesced_group : public thread_group {
 public:
  POP_INLINE explicit coalesced_group(unsigned lanes, unsigned rank = 0, unsigned groups = 1)
      : thread_group(Kind::lanes, details::rank_among(lanes, details::lane_in_warp()),
                     __builtin_popcount(lanes), lanes),
        meta_rank_(rank),
        meta_size_(groups) {}

  POP_INLINE void sync() const { __syncwarp(mask_); }
  POP_INLINE unsigned thread_rank() const { return rank_; }
  POP_INLINE unsigned num_threads() const { return size_; }
  POP_INLINE unsigned size() const { return size_; }
  POP_INLINE unsigned meta_group_rank() const { return meta_rank_; }
  POP_INLINE unsigned meta_group_size() const { return meta_size_; }

  template <class T>
  POP_INLINE T shfl(T value, unsigned source) const {
    const int lane = __builtin_ctz(details::without_lowest(mask_, source % size_));
    return details::shuffle_object(details::WarpOp::shuffle, mask_, value, lane);
  }
  template <class T>
  POP_INLINE T shfl_up(T value, unsigned delta) const {
    return shfl(value, delta <= rank_ ? rank_ - delta : rank_);
  }
  template <class T>
  POP_INLINE T shfl_down(T value, unsigned delta) const {
    return shfl(value, rank_ + delta < size_ ? rank_ + delta : rank_);
  }

  POP_INLINE int any(int vote) const { return __any_sync(mask_, vote); }
  POP_INLINE int all(int vote) const { return __all_sync(mask_, vote); }
  POP_INLINE unsigned ballot(int vote) const { return by_rank(__ballot_sync(mask_, vote)); }
  template <class T>
  POP_INLINE unsigned match_any(T value) const {
    return by_rank(__match_any_sync(mask_, value));
  }
  template <class T>
  POP_INLINE unsigned match_all(T value, int& all_equal) const {
    return by_rank(__match_all_sync(mask_, value, &all_equal));
  }

 protected:
  POP_INLINE unsigned by_rank(unsigned lanes) const {
    if (mask_ == ~0u) return lanes;
    unsigned ranks = 0;
    for (; lanes; lanes &= lanes - 1)
      ranks |= 1u << details::rank_among(mask_, __builtin_ctz(lanes));
    return ranks;
  }

  unsigned meta_rank_, meta_size_;
};

POP_INLINE coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }

namespace details {

template <unsigned Size>
class TileInWarp : public coalesced_group {
 public:
  POP_INLINE TileInWarp(unsigned rank, unsigned tiles)
      : coalesced_group(lowest_lanes(Size) << (lane_in_warp() & ~(Size - 1)), rank, tiles) {}

  template <class T>
  POP_INLINE T shfl(T value, int source) const {
    return shuffle_object(WarpOp::shuffle, mask_, value, source, Size);
  }
  template <class T>
  POP_INLINE T shfl_up(T value, unsigned delta) const {
    return shuffle_object(WarpOp::shuffle_up, mask_, value, delta, Size);
  }
  template <class T>
  POP_INLINE T shfl_down(T value, unsigned delta) const {
    return shuffle_object(WarpOp::shuffle_down, mask_, value, delta, Size);
  }
  template <class T>
  POP_INLINE T shfl_xor(T value, unsigned bits) const {
    return shuffle_object(WarpOp::shuffle_xor, mask_, value, bits, Size);
  }
};

template <unsigned Size>
class TileOfWarps : public thread_group {
 public:
  POP_INLINE TileOfWarps(unsigned rank, unsigned tiles)
      : thread_group(Kind::warps, thread_block::thread_rank() % Size, Size),
        meta_rank_(rank),
        meta_size_(tiles) {}

  POP_INLINE unsigned meta_group_rank() const { return meta_rank_; }
  POP_INLINE unsigned meta_group_size() const { return meta_size_; }

  template <class T>
  POP_INLINE T shfl(T value, unsigned source) const {
    T result = value;
    pop_emulator::shuffle_in_tile(&result, &value, sizeof(T), Size, source % Size);
    return result;
  }

  POP_INLINE int any(int vote) const {
    vote = __any_sync(~0u, vote);
    for (unsigned step = warpSize; step < Size; step *= 2) vote |= shfl(vote, rank_ ^ step);
    return vote;
  }
  POP_INLINE int all(int vote) const { return !any(!vote); }

 private:
  unsigned meta_rank_, meta_size_;
};

template <unsigned Size>
using Tile = std::conditional_t<(Size > warpSize), TileOfWarps<Size>, TileInWarp<Size>>;

}  // namespace details

template <unsigned Size, class Parent = void>
class thread_block_tile;

template <unsigned Size>
class thread_block_tile<Size, void> : public details::Tile<Size> {
  static_assert(Size > 0 && Size <= 1024 && (Size & (Size - 1)) == 0,
                "the size of a tile is a power of 2, up to 1024");

 public:
  POP_INLINE thread_block_tile(unsigned rank, unsigned tiles) : details::Tile<Size>(rank, tiles) {}

  static POP_INLINE unsigned thread_rank() { return thread_block::thread_rank() % Size; }
  static POP_INLINE constexpr unsigned num_threads() { return Size; }
  static POP_INLINE constexpr unsigned size() { return Size; }
};

template <unsigned Size, class Parent>
class thread_block_tile : public thread_block_tile<Size> {
 public:
  POP_INLINE thread_block_tile(unsigned rank, unsigned tiles)
      : thread_block_tile<Size>(rank, tiles) {}
};

template <unsigned Size, class Parent>
POP_INLINE thread_block_tile<Size, Parent> tiled_partition(const Parent& parent) {
  return {static_cast<unsigned>(parent.thread_rank() / Size),
          static_cast<unsigned>((parent.size() + Size - 1) / Size)};
}

POP_INLINE thread_block_tile<1> this_thread() { return {0, 1}; }

POP_INLINE coalesced_group tiled_partition(const thread_group& parent, unsigned size) {
  using namespace details;
  if (size == 0 || size > warpSize || (size & (size - 1))) {
    pop_emulator::misuse("a tile of an impossible size", "asks for it",
                         "A size that is given at run time must be 1, 2, 4, 8, 16 or 32. A larger "
                         "tile needs it as a template argument: tiled_partition<64>(block).");
  }
  const unsigned before = rank_among(parent.lanes(), lane_in_warp()) / size * size;
  const unsigned from_here = without_lowest(parent.lanes(), before);
  return coalesced_group(from_here & ~without_lowest(from_here, size), parent.thread_rank() / size,
                         (parent.size() + size - 1) / size);
}

POP_INLINE coalesced_group binary_partition(const coalesced_group& parent, bool side) {
  const unsigned all = parent.lanes(), yes = __ballot_sync(all, side);
  if (yes == 0 || yes == all) return coalesced_group(all);
  return coalesced_group(side ? yes : all & ~yes, side, 2);
}

// The groups are numbered in the order of their first lanes.
template <class Label>
POP_INLINE coalesced_group labeled_partition(const coalesced_group& parent, Label label) {
  const unsigned lanes = __match_any_sync(parent.lanes(), (unsigned long long)label);
  const unsigned first = __builtin_ctz(lanes);
  const unsigned firsts = __ballot_sync(parent.lanes(), details::lane_in_warp() == first);
  return coalesced_group(lanes, details::rank_among(firsts, first), __builtin_popcount(firsts));
}

}  // namespace cooperative_groups
