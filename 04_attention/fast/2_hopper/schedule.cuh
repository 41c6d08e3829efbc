// Who does what, when one block stays on each SM for the whole launch.
//
// A warpgroup owns a tile of 64 rows, and walks along the other side of the scores in steps of 64.
// Under a causal mask the walks differ in length, so we rank a head's tiles, longest walk first.
// A block's warpgroups take a band of neighbouring ranks, and share the tiles that they walk over.
// After the n-th longest band a block takes the n-th shortest. So all jobs cost the same, and can
// be dealt out in turn, which also keeps neighbouring blocks on one head while it is in L2.
#pragma once

#include "04_attention/fast/2_hopper/tile.cuh"

namespace pop::fast::flash {

// Both kinds of walk start at the diagonal and end at an edge, so a shorter walk is the end of a
// longer one. There is always one step, even if the mask hides all of it.
struct WalkOverKeys {
  static constexpr bool last_head_first = false;
  Horizon horizon;
  int own_tiles;  // of queries

  explicit WalkOverKeys(const Problem& problem)
      : horizon(problem.n, problem.options), own_tiles(tiles_for(problem.n.queries, tile_rows)) {}

  __device__ int own_row(int rank) const { return (own_tiles - 1 - rank) * tile_rows; }
  __device__ int steps(int rank) const {
    return max(1, tiles_for(horizon.keys_seen_by(own_row(rank) + tile_rows - 1), tile_rows));
  }
  __device__ int row(int steps_left) const { return (steps_left - 1) * tile_rows; }
};

struct WalkOverQueries {
  static constexpr bool last_head_first = true;  // the kernel before has left it in L2
  Horizon horizon;
  int own_tiles, query_tiles;

  explicit WalkOverQueries(const Problem& problem)
      : horizon(problem.n, problem.options),
        own_tiles(tiles_for(problem.n.keys, tile_rows)),
        query_tiles(tiles_for(problem.n.queries, tile_rows)) {}

  __device__ int own_row(int rank) const { return rank * tile_rows; }
  __device__ int steps(int rank) const {
    return max(1, query_tiles - horizon.first_to_see(own_row(rank)) / tile_rows);
  }
  __device__ int row(int steps_left) const { return (query_tiles - steps_left) * tile_rows; }
  __device__ Head queries_of(const Head& head, int) const { return head; }
};

// For keys that a group of heads shares. Each tile of queries comes once for each of those heads,
// so the sums over the group never leave the registers. Its problem has only the key-value heads.
struct WalkOverGroup : WalkOverQueries {
  unsigned group;

  explicit WalkOverGroup(const Problem& problem)
      : WalkOverQueries(problem), group(problem.n.group) {}

  __device__ int steps(int rank) const { return group * WalkOverQueries::steps(rank); }
  __device__ int row(int steps_left) const {
    return WalkOverQueries::row((steps_left + group - 1) / group);
  }
  __device__ Head queries_of(Head head, int steps_left) const {
    head.head = head.head * group + steps_left % group;
    head.index = head.index * group + steps_left % group;
    return head;
  }
};

struct Band {
  Head head;
  int first_rank, members;
  bool second;  // of its job
};

template <int Groups>
HOST_DEVICE inline int jobs_per_head(int own_tiles) {
  return tiles_for(own_tiles, 2 * Groups);
}

template <int Groups, class Walk, class Visit>
__device__ __forceinline__ void for_each_band(const Problem& problem, const Walk& walk,
                                              Visit visit) {
  const int own_tiles = walk.own_tiles, bands = tiles_for(own_tiles, Groups);
  const unsigned per_head = jobs_per_head<Groups>(own_tiles);
  const unsigned jobs = problem.n.batch * problem.n.heads * per_head;
  for (unsigned job = blockIdx.x; job < jobs; job += gridDim.x) {
    const Head head(problem, (Walk::last_head_first ? jobs - 1 - job : job) / per_head);
    // Jobs are not quite equal, so we rotate them by the head: no block always gets the longest.
    const int longer = (job + head.index) % per_head, shorter = bands - 1 - longer;
#pragma unroll 1
    for (int band = longer;; band = shorter) {
      visit(Band{head, band * Groups, min(Groups, own_tiles - band * Groups), band != longer});
      if (band == shorter) break;
    }
  }
}

}  // namespace pop::fast::flash
