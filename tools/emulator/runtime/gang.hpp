// A gang is the blocks that are live at once, and so can wait for each other: one block, a cluster,
// or the whole grid of a cooperative launch. They take turns on one core.
#pragma once

#include <memory>
#include <vector>

#include "tools/emulator/runtime/block.hpp"
#include "tools/emulator/runtime/meetings.hpp"

namespace pop_emulator {

inline uint64_t blocks_per_gang(const Launch& launch) {
  return volume(launch.cooperative ? launch.grid : launch.cluster);
}
inline uint64_t gangs_in(const Launch& launch) {
  return volume(launch.grid) / blocks_per_gang(launch);
}

// A gang's threads are numbered through its blocks, each of which starts a new warp.
inline int numbers_per_block(const Launch& launch) {
  return static_cast<int>(volume(launch.block) + warpSize - 1) / warpSize * warpSize;
}

uint3 block_in_gang(const Launch& launch, uint64_t gang, int slot);

class Gang {
 public:
  static Gang& of_this_core();

  void prepare(const Launch& launch, bool checked);
  cudaError_t run(uint64_t number);  // returns the fault that stopped it, if any

  int size() const { return size_; }
  Block& block(int slot) const { return *blocks_[slot]; }

  bool has_meetings() const { return meetings_ != nullptr; }
  Meetings& meetings();

  Fiber& take_fiber();
  void give_back(Fiber& fiber) { idle_.push_back(&fiber); }

  Fiber host;
  cudaError_t fault = cudaSuccess;
  dim3 declared_cluster;  // if the fault is cudaErrorInvalidClusterSize: what the kernel wants

 private:
  bool give_turns();
  bool any_live() const;

  const Launch* launch_ = nullptr;
  bool checked_ = false;
  int size_ = 0, resident_ = -1;  // the slot whose shared memory is at home
  std::vector<std::unique_ptr<Block>> blocks_;
  std::vector<int> order_;
  std::unique_ptr<Meetings> meetings_;  // made when a thread first needs one

  std::vector<std::unique_ptr<Fiber>> fibers_;
  std::vector<Fiber*> idle_;
};

}  // namespace pop_emulator
