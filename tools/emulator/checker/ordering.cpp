#include "tools/emulator/checker/ordering.hpp"

#include <algorithm>

namespace pop_emulator {
namespace {

// A publication covers accesses by a thread, by its warp and by its block.
struct Authors {
  uint64_t thread, warp, block;
};

Authors authors_of(uint32_t block, int thread) {
  const uint64_t base = uint64_t{block} << 32;
  return {base + thread, base + most_threads_per_block + thread / warpSize,
          base + 2 * most_threads_per_block};
}

}  // namespace

void Ordering::launch_begins(uint32_t first_block) {
  *this = {};
  first_block_ = first_block;
}

void Ordering::block_begins(uint32_t block, size_t threads) {
  block_ = block;
  barrier_ = ++now_;
  clocks_.resize(threads);
  // All other times from the previous block are too old to order anything in this one.
  for (Clock& clock : clocks_) {
    clock.seen = 0;
    clock.fences[0] = clock.fences[1] = {};
    clock.used_atomics = false;
  }
}

void Ordering::barrier() {
  barrier_ = ++now_;
  if (!any_fence_) return;
  std::vector<int> all(clocks_.size());
  for (size_t i = 0; i < all.size(); ++i) all[i] = static_cast<int>(i);
  share(all);
}

void Ordering::sync_warp(int warp, unsigned lanes, bool whole_warp) {
  ++now_;
  Clock* const clocks = &clocks_[warp * warpSize];
  for_each_lane(lanes, [&](int n) { clocks[n].last_warp_call = now_; });
  if (whole_warp) {
    warp_calls_[warp] = now_;
  } else {
    uint32_t joined[warpSize] = {};
    for_each_lane(lanes, [&](int n) {
      for (int i = 0; i < warpSize; ++i) joined[i] = std::max(joined[i], clocks[n].lanes[i]);
      joined[n] = now_;
    });
    for_each_lane(lanes, [&](int n) { std::copy_n(joined, warpSize, clocks[n].lanes); });
  }
  if (!any_fence_) return;
  std::vector<int> party;
  for_each_lane(lanes, [&](int n) { party.push_back(warp * warpSize + n); });
  share(party);
}

// Threads that meet have all seen what one has seen. A fence that one of them made and has not yet
// published counts for all: "everyone fences, the block meets, thread 0 raises the flag".
void Ordering::share(const std::vector<int>& threads) {
  uint32_t seen = 0;
  bool fenced[2] = {};
  for (const int thread : threads) {
    const Clock& clock = clocks_[thread];
    seen = std::max(seen, clock.seen);
    for (int s = 0; s < 2; ++s)
      fenced[s] |= clock.fences[s].of_thread && !clock.fences[s].published;
  }
  for (const int thread : threads) {
    Clock& clock = clocks_[thread];
    clock.seen = seen;
    for (int s = 0; s < 2; ++s) {
      if (fenced[s]) clock.fences[s] = {now_, clock.last_warp_call, barrier_};
    }
  }
}

void Ordering::fence(int thread, Scope scope) {
  any_fence_ = true;
  any_device_fence_ |= scope == Scope::device;
  Clock& clock = clocks_[thread];
  clock.fences[static_cast<int>(scope)] = {++now_, clock.last_warp_call, barrier_};
}

void Ordering::observe(int thread, const void* address) {
  Clock& clock = clocks_[thread];
  clock.used_atomics = true;
  if (!any_fence_) return;
  const auto found = published_at_.find(address);
  if (found != published_at_.end()) clock.seen = std::max(clock.seen, found->second);
}

void Ordering::publish(int thread, const void* address) {
  for (const Scope scope : {Scope::block, Scope::device}) {
    Fence& fence = clocks_[thread].fences[static_cast<int>(scope)];
    if (!fence.of_thread) continue;
    published_at_[address] = ++now_;
    if (std::exchange(fence.published, true)) continue;

    const auto add = [&](uint64_t author, uint32_t covers) {
      std::vector<Publication>& list = publications_[author];
      if (list.empty() || covers > list.back().covers || scope > list.back().scope) {
        list.push_back({covers, now_, scope});
      }
    };
    const Authors authors = authors_of(block_, thread);
    add(authors.thread, fence.of_thread);
    add(authors.warp, fence.of_warp);
    add(authors.block, fence.of_block);
  }
}

bool Ordering::was_published(const Access& access, int thread) const {
  if (is_atomic(access.touch)) return true;  // it needs no fence
  const Authors authors = authors_of(access.block, access.thread);
  for (const uint64_t author : {authors.thread, authors.warp, authors.block}) {
    const auto found = publications_.find(author);
    if (found == publications_.end()) continue;
    const std::vector<Publication>& list = found->second;
    auto later = std::partition_point(list.begin(), list.end(),
                                      [&](const Publication& p) { return p.at <= access.time; });
    for (; later != list.end() && later->at <= clocks_[thread].seen; ++later) {
      const bool in_scope = later->scope == Scope::device || access.block == block_;
      if (in_scope && access.time < later->covers) return true;
    }
  }
  return false;
}

}  // namespace pop_emulator
