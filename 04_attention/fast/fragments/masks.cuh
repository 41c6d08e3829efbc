// The two masks on a fragment of scores: which keys a query sees, and which of them dropout keeps.
#pragma once

#include <cmath>

#include "04_attention/attention.hpp"
#include "04_attention/fast/fragments/fragment.cuh"

namespace pop::fast::flash {

// Where a fragment lies in the matrix of scores. Its rows are queries, except in the kernels for
// d_k and d_v, which work on the transpose.
struct Corner {
  int query, key;
};

// AttentionOptions::visible() as plain numbers, and from the key's side too.
struct Horizon {
  int keys;   // that any query sees; the rest may hold NaN and must not be loaded
  int shift;  // query i sees key j if j < i + shift

  HOST_DEVICE Horizon(const AttentionSizes& n, const AttentionOptions& options)
      : keys(options.visible(n.queries - 1, n.keys)),
        shift(options.causal ? options.offset.get() + 1 : n.keys) {}

  __device__ int keys_seen_by(int query) const { return max(0, min(keys, query + shift)); }
  __device__ int first_to_see(int key) const { return max(0, key - shift + 1); }
};

// Sets the scores that nobody sees to minus infinity. Most fragments have none, and leave at once.
template <int Keys>
__device__ inline void hide(Fragment<Keys>& scores, const Horizon& horizon, Corner corner) {
  if (corner.key + Keys <= horizon.keys_seen_by(corner.query)) return;
  each_pair<Keys>([&](int block, int half) {
    const int seen = horizon.keys_seen_by(corner.query + row_of(half)) - corner.key - column_of(0);
    if (8 * block >= seen) scores.pair[block][half].x = -INFINITY;
    if (8 * block + 1 >= seen) scores.pair[block][half].y = -INFINITY;
  });
}

template <int Queries>
__device__ inline void hide_transposed(Fragment<Queries>& scores, const Horizon& horizon,
                                       Corner corner) {
  if (corner.query >= horizon.first_to_see(corner.key + fragment_rows - 1)) return;
  each_pair<Queries>([&](int block, int half) {
    const int blind = horizon.first_to_see(corner.key + row_of(half)) - corner.query - column_of(0);
    if (8 * block < blind) scores.pair[block][half].x = -INFINITY;
    if (8 * block + 1 < blind) scores.pair[block][half].y = -INFINITY;
  });
}

// What dropout keeps of a lane's share of a fragment of up to 64 columns, a bit for each number.
struct Kept {
  uint32_t bits;
  __device__ static uint32_t bit(int block, int half, int side) {
    return 1u << (16 * half + 2 * block + side);
  }
  __device__ bool operator()(int block, int half, int side) const {
    return bits & bit(block, half, side);
  }
};

// One hash decides two neighbouring keys, which here are a lane's pair.
template <int Keys>
__device__ inline Kept kept(const DropoutMask& mask, Corner corner) {
  uint32_t bits = 0;
  each_pair<Keys>([&](int block, int half) {
    const uint32_t hash =
        mask.bits(dropout_element(corner.query + row_of(half), corner.key + column_of(block)) / 2);
    if (mask.keeps_even(hash)) bits |= Kept::bit(block, half, 0);
    if (mask.keeps_odd(hash)) bits |= Kept::bit(block, half, 1);
  });
  return {bits};
}

// In the transpose, neighbouring keys lie four lanes apart. Of two such lanes, the one with the
// even keys hashes half 0 for both, the other hashes half 1, and they swap what they do not need.
template <int Queries>
__device__ inline Kept kept_transposed(const DropoutMask& mask, Corner corner) {
  const int odd = row_of(0) % 2;
  const int key = corner.key + row_of(odd);
  uint32_t even_key = 0, odd_key = 0;
  each_pair<Queries>([&](int block, int side) {
    const uint32_t hash =
        mask.bits(dropout_element(corner.query + column_of(block) + side, key) / 2);
    if (mask.keeps_even(hash)) even_key |= Kept::bit(block, 0, side);
    if (mask.keeps_odd(hash)) odd_key |= Kept::bit(block, 0, side);
  });
  const uint32_t theirs = __shfl_xor_sync(all_lanes, odd ? even_key : odd_key, 4);
  return {odd ? theirs | odd_key << 16 : even_key | theirs << 16};
}

// Only zeroes. The survivors' scale is the same for all, so it waits for the finished sum.
template <int Columns, class Element>
__device__ inline void drop(Operand<Columns, Element>& p, Kept kept) {
  each_pair<Columns>([&](int block, int half) {
    if (!kept(block, half, 0)) p.pair[block][half] &= 0xffff0000;
    if (!kept(block, half, 1)) p.pair[block][half] &= 0x0000ffff;
  });
}

template <int Columns>
__device__ inline void drop_and_scale(Fragment<Columns>& d_p, Kept kept, float scale) {
  each_pair<Columns>([&](int block, int half) {
    float2& x = d_p.pair[block][half];
    x = {kept(block, half, 0) ? x.x * scale : 0, kept(block, half, 1) ? x.y * scale : 0};
  });
}

}  // namespace pop::fast::flash
