// Which earlier accesses are sure to be over when a thread makes its next one, on any GPU and in
// any order of threads? Two accesses that are not ordered in this way may be a race.
//
// A launch has one clock, which ticks at every barrier, warp operation, fence and atomic. An access
// is ordered before the running thread if it belongs to
//   - an earlier launch, or the same thread;
//   - the same block, before its last barrier;
//   - the same warp, before a __syncwarp() that links the two lanes;
//   - a thread that has since *published* it, by a fence and then an atomic, no later than a
//     publication that the running thread has *seen*, by an atomic of its own on that address.
// Barriers and __syncwarp() pass on both what a thread has fenced and what it has seen. A shuffle,
// a vote or a match orders nothing.
#pragma once

#include <unordered_map>
#include <vector>

#include "tools/emulator/checker/shadow.hpp"
#include "tools/emulator/runtime/block.hpp"

namespace pop_emulator {

class Ordering {
 public:
  void launch_begins(uint32_t first_block);
  void block_begins(uint32_t block, size_t threads);

  Access stamp(int thread, Touch touch, const void* pc) const {
    return {block_, now_, shorten(pc), static_cast<uint16_t>(thread), touch};
  }
  bool has_fenced(int thread) const {
    return clocks_[thread].fences[0].of_thread || clocks_[thread].fences[1].of_thread;
  }

  bool before(const Access& access, int thread) const {
    if (access.block < first_block_) return true;
    if (access.block == block_) {
      if (access.thread == thread || access.time < barrier_) return true;
      if (access.thread / warpSize == thread / warpSize &&
          (access.time < warp_calls_[thread / warpSize] ||
           access.time < clocks_[thread].lanes[access.thread % warpSize])) {
        return true;
      }
    }
    return clocks_[thread].seen > access.time && was_published(access, thread);
  }

  void barrier();
  void sync_warp(int warp, unsigned lanes, bool whole_warp);
  void exchange(int warp) { exchanges_[warp] = ++now_; }  // a shuffle, a vote or a match
  void fence(int thread, Scope scope);
  void observe(int thread, const void* address);  // an atomic or volatile read
  void publish(int thread, const void* address);  // an atomic or volatile write

  // For advice:
  bool has_exchanged_since(const Access& access) const {
    return exchanges_[access.thread / warpSize] > access.time;
  }
  bool only_block_fences() const { return any_fence_ && !any_device_fence_; }
  bool has_used_atomics(int thread) const { return clocks_[thread].used_atomics; }

 private:
  struct Fence {  // covers the accesses before these times
    uint32_t of_thread = 0, of_warp = 0, of_block = 0;
    bool published = false;
  };
  struct Clock {
    uint32_t lanes[warpSize] = {};  // accesses by each lane before this time are ordered
    uint32_t last_warp_call = 0;
    uint32_t seen = 0;  // the latest publication
    Fence fences[2];    // the last of each Scope
    bool used_atomics = false;
  };
  struct Publication {
    uint32_t covers, at;
    Scope scope;
  };

  bool was_published(const Access& access, int thread) const;
  void share(const std::vector<int>& threads);

  uint32_t first_block_ = 1, block_ = 0;
  uint32_t now_ = 1, barrier_ = 0, warp_calls_[warpSize] = {}, exchanges_[warpSize] = {};
  bool any_fence_ = false, any_device_fence_ = false;
  std::vector<Clock> clocks_;
  std::unordered_map<const void*, uint32_t> published_at_;               // by address
  std::unordered_map<uint64_t, std::vector<Publication>> publications_;  // by author
};

}  // namespace pop_emulator
