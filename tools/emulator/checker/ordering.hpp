// Which earlier accesses are sure to be over when a thread makes its next one, on any GPU and in
// any order of threads? Two accesses that are not ordered in this way may be a race.
//
// An access is ordered before the running thread if it belongs to
//   - a launch that this one's stream has waited for, or the same thread;
//   - the same block, before its last barrier;
//   - the same warp, before a __syncwarp() that links the two lanes;
//   - a thread that has since arrived at a counting barrier, at which the running one has waited;
//   - a thread that has since *published* it, by a fence and then an atomic, no later than a
//     publication that the running thread has *seen*, by an atomic of its own on that address;
//   - work in the background, whose end is ordered before the running thread in one of these ways.
// Every barrier passes on what a thread has learnt. A shuffle, a vote or a match orders nothing.
// Threads go by their numbers in the gang.
#pragma once

#include <unordered_map>
#include <vector>

#include "tools/emulator/checker/history.hpp"
#include "tools/emulator/checker/knowledge.hpp"
#include "tools/emulator/runtime/gang.hpp"

namespace pop_emulator {

struct BackgroundWork {
  Ticket ticket;
  const Background* kind;
  int starter;

  Time ended = 0;  // when these threads waited for it
  int first_waiter = 0, waiters = 0;
  Time handed_over = 0;  // when it was given to the mbarrier with this entry
  size_t entry = 0;
  int known_to = -1;  // the last thread that was found to know of its end
};

class Ordering {
 public:
  void launch_begins(const Launch& launch, const Progress& after);
  void gang_begins();
  void block_resumes(int slot);
  void skip_gangs();  // which may have passed on what earlier ones published

  Time now() const { return now_; }
  Time tick();
  const Progress& streams_done() const { return streams_done_; }

  bool before(Stamp stamp, int thread);

  void barrier(int slot);
  void sync_warp(int warp, unsigned lanes, bool whole_warp);
  void exchange(int warp) { warps_[warp].exchange = tick(); }  // a shuffle, a vote or a match
  void fence(int thread, Scope scope);
  void observe(int thread, const void* address);  // an atomic or volatile read
  void publish(int thread, const void* address);  // an atomic or volatile write
  void release(int thread, Handoff& handoff);
  void acquire(int thread, const Handoff& handoff);

  Ticket begin_work(const Background& kind, int thread);
  BackgroundWork* find_work(Ticket ticket);  // null if it belongs to an earlier gang
  void end_work_with(Ticket ticket, Handoff& handoff);

  void proxy_fence(int slot) { blocks_[slot].proxy_fence = tick(); }
  bool proxy_fenced_since(Time time, int slot) const { return blocks_[slot].proxy_fence > time; }

  bool any_fence() const { return any_fence_; }
  bool has_fenced(int thread) const {
    return clocks_[thread].fences[0].of_thread || clocks_[thread].fences[1].of_thread;
  }

  // For advice:
  bool has_exchanged_since(const Access& access) const {
    return warps_[access.number / warpSize].exchange > access.time;
  }
  bool only_block_fences() const { return any_fence_ && !any_device_fence_; }
  bool has_used_atomics(int thread) const { return clocks_[thread].last_atomic >= gang_start_; }
  void note_flag_read(int thread) { clocks_[thread].last_flag_read = now_; }  // an atomic load
  bool has_read_flag(int thread) const { return clocks_[thread].last_flag_read >= gang_start_; }
  bool uses_counting_barriers() const { return any_knowledge_; }

 private:
  struct Fence {  // covers the accesses before these times
    Time of_thread = 0, of_warp = 0, of_block = 0;
    bool published = false;
  };
  struct Clock {
    Time lanes[warpSize] = {};  // accesses by each lane before this time are ordered
    Time last_warp_call = 0, last_atomic = 0, last_flag_read = 0;
    Time seen = 0;    // the latest publication
    Fence fences[2];  // the last of each Scope
    Knowledge knowledge;
  };
  struct WarpClock {
    Time sync = 0, exchange = 0;
  };
  struct BlockClock {
    Time barrier = 0, proxy_fence = 0;
  };
  struct Publication {
    Time covers, at;
    Scope scope;
  };

  // The entries of a Knowledge: one for `seen`, then threads, warps, blocks and mbarriers.
  size_t thread_entry(int thread) const { return 1 + thread; }
  size_t warp_entry(int thread) const { return 1 + clocks_.size() + thread / warpSize; }
  size_t block_entry(int thread) const {
    return warp_entry(0) + warps_.size() + thread / per_block_;
  }

  bool knows(int thread, int author, Time time) const;
  bool knows_end(int thread, BackgroundWork& work) const;
  bool was_published(const Access& access, int thread) const;
  void share(int first, int count, unsigned lanes);
  Knowledge join(const Knowledge& a, const Knowledge& b);

  Time now_ = 1, launch_start_ = 0, gang_start_ = 0, skipped_at_ = 0;
  int per_block_ = warpSize;
  Progress streams_done_;
  bool any_fence_ = false, any_device_fence_ = false, any_knowledge_ = false;
  std::vector<Clock> clocks_;
  std::vector<WarpClock> warps_;
  std::vector<BlockClock> blocks_;
  size_t entries_ = 0;
  Knowledge last_join_[3];  // two, and what they gave
  std::vector<BackgroundWork> work_;
  size_t last_found_ = 0;
  std::unordered_map<const void*, Time> published_at_;                   // by address
  std::unordered_map<uint64_t, std::vector<Publication>> publications_;  // by author
};

}  // namespace pop_emulator
