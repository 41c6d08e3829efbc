// The groups that a launch makes: the block, the cluster and the grid.
#pragma once

#include "support.h"

namespace cooperative_groups {

// Any group, for functions that take one of any kind. Only sync() orders memory.
class thread_group {
 public:
  using Count = unsigned long long;
  enum class Kind { lanes, warps, block, cluster, grid };

  POP_INLINE thread_group(Kind kind, Count rank, Count size, unsigned mask = 0)
      : kind_(kind), mask_(mask), rank_(rank), size_(size) {}

  POP_INLINE Count thread_rank() const { return rank_; }
  POP_INLINE Count num_threads() const { return size_; }
  POP_INLINE Count size() const { return size_; }

  POP_INLINE void sync() const {
    using namespace pop_emulator;
    switch (kind_) {
      case Kind::lanes: return __syncwarp(mask_);
      case Kind::warps: return wait_in_tile(size_, arrive_in_tile(size_));
      case Kind::block: return __syncthreads();
      case Kind::cluster: return arrive_at_cluster_barrier(true), wait_at_cluster_barrier();
      case Kind::grid: return __syncthreads(), sync_grid();
    }
  }

  // The group's threads in the caller's warp.
  POP_INLINE unsigned lanes() const {
    using namespace pop_emulator;
    const unsigned first = thread_in_block() - lane_in_warp();
    return kind_ == Kind::lanes ? mask_ : lowest_lanes(threads_per_block() - first);
  }

 protected:
  Kind kind_;
  unsigned mask_;
  Count rank_, size_;
};

class thread_block : public thread_group {
 public:
  struct arrival_token {
    uint64_t phase;
  };

  POP_INLINE thread_block() : thread_group(Kind::block, thread_rank(), size()) {}

  static POP_INLINE void sync() { __syncthreads(); }
  static POP_INLINE arrival_token barrier_arrive() { return {pop_emulator::arrive_in_tile(0)}; }
  static POP_INLINE void barrier_wait(arrival_token&& token) {
    pop_emulator::wait_in_tile(0, token.phase);
  }

  static POP_INLINE unsigned thread_rank() { return pop_emulator::thread_in_block(); }
  static POP_INLINE unsigned num_threads() { return pop_emulator::threads_per_block(); }
  static POP_INLINE unsigned size() { return num_threads(); }
  static POP_INLINE dim3 group_index() { return blockIdx; }
  static POP_INLINE dim3 thread_index() { return threadIdx; }
  static POP_INLINE dim3 dim_threads() { return blockDim; }
  static POP_INLINE dim3 group_dim() { return blockDim; }
};

// Before sm_80, a GPU needs this in shared memory for tiles of more than a warp.
template <unsigned MostThreads = 1024>
struct block_tile_memory {
  uint64_t words[MostThreads / warpSize * 3 / 2];
};

POP_INLINE thread_block this_thread_block() { return {}; }

template <unsigned MostThreads>
POP_INLINE thread_block this_thread_block(block_tile_memory<MostThreads>&) {
  __syncthreads();
  return {};
}

namespace details {

POP_INLINE unsigned long long volume(dim3 size) { return 1ull * size.x * size.y * size.z; }
POP_INLINE unsigned long long rank(dim3 index, dim3 size) {
  return (1ull * index.z * size.y + index.y) * size.x + index.x;
}
POP_INLINE dim3 divided(dim3 a, dim3 b) { return {a.x / b.x, a.y / b.y, a.z / b.z}; }
POP_INLINE dim3 in_threads(dim3 blocks, dim3 more = {0, 0, 0}) {
  return {blocks.x * blockDim.x + more.x, blocks.y * blockDim.y + more.y,
          blocks.z * blockDim.z + more.z};
}

}  // namespace details

class grid_group : public thread_group {
 public:
  struct arrival_token {
    uint64_t phase;
  };

  POP_INLINE grid_group() : thread_group(Kind::grid, thread_rank(), size()) {}

  POP_INLINE bool is_valid() const { return pop_emulator::is_cooperative_launch(); }
  POP_INLINE void sync() const {
    __syncthreads();
    pop_emulator::sync_grid();
  }
  POP_INLINE arrival_token barrier_arrive() const {
    __syncthreads();
    return {pop_emulator::arrive_in_grid()};
  }
  POP_INLINE void barrier_wait(arrival_token&& token) const {
    pop_emulator::wait_in_grid(token.phase);
  }

  static POP_INLINE Count thread_rank() {
    return block_rank() * thread_block::size() + thread_block::thread_rank();
  }
  static POP_INLINE Count block_rank() { return details::rank(blockIdx, gridDim); }
  static POP_INLINE Count cluster_rank() { return details::rank(cluster_index(), dim_clusters()); }
  static POP_INLINE Count num_threads() { return num_blocks() * thread_block::size(); }
  static POP_INLINE Count size() { return num_threads(); }
  static POP_INLINE Count num_blocks() { return details::volume(gridDim); }
  static POP_INLINE Count num_clusters() { return details::volume(dim_clusters()); }
  static POP_INLINE dim3 thread_index() { return details::in_threads(blockIdx, threadIdx); }
  static POP_INLINE dim3 block_index() { return blockIdx; }
  static POP_INLINE dim3 cluster_index() {
    return details::divided(blockIdx, pop_emulator::cluster_size());
  }
  static POP_INLINE dim3 dim_threads() { return details::in_threads(gridDim); }
  static POP_INLINE dim3 dim_blocks() { return gridDim; }
  static POP_INLINE dim3 group_dim() { return gridDim; }
  static POP_INLINE dim3 dim_clusters() {
    return details::divided(gridDim, pop_emulator::cluster_size());
  }
};

POP_INLINE grid_group this_grid() { return {}; }

class cluster_group : public thread_group {
 public:
  struct arrival_token {};

  POP_INLINE cluster_group() : thread_group(Kind::cluster, thread_rank(), size()) {}

  static POP_INLINE arrival_token barrier_arrive() {
    pop_emulator::arrive_at_cluster_barrier(true);
    return {};
  }
  static POP_INLINE void barrier_wait(arrival_token&& = {}) {
    pop_emulator::wait_at_cluster_barrier();
  }
  static POP_INLINE void sync() { barrier_wait(barrier_arrive()); }

  template <class T>
  static POP_INLINE T* map_shared_rank(T* address, int rank) {
    return static_cast<T*>(pop_emulator::shared_in_block((const void*)address, rank));
  }
  static POP_INLINE unsigned query_shared_rank(const void* address) {
    return pop_emulator::owner_of_shared(address);
  }

  static POP_INLINE unsigned thread_rank() {
    return block_rank() * thread_block::size() + thread_block::thread_rank();
  }
  static POP_INLINE unsigned block_rank() { return pop_emulator::rank_in_cluster(); }
  static POP_INLINE unsigned num_threads() { return num_blocks() * thread_block::size(); }
  static POP_INLINE unsigned size() { return num_threads(); }
  static POP_INLINE unsigned num_blocks() { return details::volume(dim_blocks()); }
  static POP_INLINE dim3 thread_index() { return details::in_threads(block_index(), threadIdx); }
  static POP_INLINE dim3 block_index() {
    const dim3 size = dim_blocks();
    return {blockIdx.x % size.x, blockIdx.y % size.y, blockIdx.z % size.z};
  }
  static POP_INLINE dim3 dim_threads() { return details::in_threads(dim_blocks()); }
  static POP_INLINE dim3 dim_blocks() { return pop_emulator::cluster_size(); }
};

POP_INLINE cluster_group this_cluster() { return {}; }

}  // namespace cooperative_groups
