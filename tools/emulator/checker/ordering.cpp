#include "tools/emulator/checker/ordering.hpp"

#include <algorithm>

#include "tools/emulator/checker/watch.hpp"

namespace pop_emulator {
namespace {

// A publication covers accesses by a thread, by its warp and by its block.
struct Authors {
  uint64_t thread, warp, block;
};

Authors authors_of(Time gang_start, int thread, int slot) {
  const uint64_t base = gang_start << 16;
  return {base + thread, base + most_threads_at_once + thread / warpSize,
          base + 2 * most_threads_at_once + slot};
}

Time entry_of(const Knowledge& knowledge, size_t entry) {
  return knowledge && entry < knowledge->size() ? (*knowledge)[entry] : 0;
}

// Returns whether that told `into` anything new.
bool merge(std::vector<Time>& into, const std::vector<Time>& more) {
  if (into.size() < more.size()) into.resize(more.size());
  bool changed = false;
  for (size_t i = 0; i < more.size(); ++i) {
    changed |= more[i] > into[i];
    into[i] = std::max(into[i], more[i]);
  }
  return changed;
}

}  // namespace

Time Ordering::tick() {
  hot.now = first_stamp_at(++now_);
  return now_;
}

void Ordering::launch_begins(const Launch& launch, const Progress& after) {
  launch_start_ = tick();
  streams_done_ = after;
  per_block_ = numbers_per_block(launch);
  hot.numbers_per_block = per_block_;

  // Times from earlier launches and gangs are too old to order anything, and can stay.
  if (any_fence_ || any_knowledge_) clocks_.clear();
  blocks_.resize(blocks_per_gang(launch));
  clocks_.resize(blocks_.size() * per_block_);
  warps_.resize(clocks_.size() / warpSize);
  if (any_fence_) {
    published_at_ = {};
    publications_ = {};
  }
  any_fence_ = any_device_fence_ = any_knowledge_ = false;
}

void Ordering::gang_begins() {
  gang_start_ = tick();
  hot.gang = hot.now;
  work_.clear();
  entries_ = block_entry(0) + blocks_.size();
  if (!any_fence_ && !any_knowledge_) return;
  for (Clock& clock : clocks_) {
    clock.seen = 0;
    clock.fences[0] = clock.fences[1] = {};
    clock.knowledge = nullptr;
  }
}

void Ordering::block_resumes(int slot) {
  hot.barrier = first_stamp_at(blocks_[slot].barrier);
  hot.first_number = slot * per_block_;
}

void Ordering::skip_gangs() { skipped_at_ = tick(); }

bool Ordering::before(Stamp stamp, int thread) {
  const Time time = time_of(stamp);
  if (time < launch_start_)
    return !stamp || streams_done_.covers(watch->history.launch_at(time).mark);
  if (time < skipped_at_ && any_fence_) return true;

  const bool background = thread_of(stamp) == in_background;
  if (time >= gang_start_) {
    if (background) return knows_end(thread, *find_work(time));
    if (knows(thread, thread_of(stamp), time)) return true;
  }
  return clocks_[thread].seen > time &&
         (background || was_published(watch->history.unpack(stamp), thread));
}

bool Ordering::knows(int thread, int author, Time time) const {
  const Clock& clock = clocks_[thread];
  if (author / warpSize == thread / warpSize &&
      (author == thread || time < warps_[thread / warpSize].sync ||
       time < clock.lanes[author % warpSize])) {
    return true;
  }
  const int slot = thread / per_block_;
  if (time < blocks_[slot].barrier && author / per_block_ == slot) return true;
  const Knowledge& known = clock.knowledge;
  return known && (time < entry_of(known, thread_entry(author)) ||
                   time < entry_of(known, warp_entry(author)) ||
                   time < entry_of(known, block_entry(author)));
}

bool Ordering::knows_end(int thread, BackgroundWork& work) const {
  bool known =
      work.known_to == thread ||
      (work.entry && entry_of(clocks_[thread].knowledge, work.entry) >= work.handed_over) ||
      (thread >= work.first_waiter && thread < work.first_waiter + work.waiters);
  known |= work.waiters > 0 && clocks_[thread].seen > work.ended;  // through a fence and an atomic
  for (int i = 0; !known && i < work.waiters; ++i) {
    known = knows(thread, work.first_waiter + i, work.ended);
  }
  if (known) work.known_to = thread;
  return known;
}

void Ordering::barrier(int slot) {
  blocks_[slot].barrier = tick();
  hot.barrier = hot.now;
  share(slot * per_block_, per_block_, ~0u);
}

void Ordering::sync_warp(int warp, unsigned lanes, bool whole_warp) {
  tick();
  Clock* const clocks = &clocks_[warp * warpSize];
  if (whole_warp) {
    warps_[warp].sync = now_;
  } else {
    Time joined[warpSize] = {};
    for_each_lane(lanes, [&](int n) {
      for (int i = 0; i < warpSize; ++i) joined[i] = std::max(joined[i], clocks[n].lanes[i]);
      joined[n] = clocks[n].last_warp_call = now_;
    });
    for_each_lane(lanes, [&](int n) { std::copy_n(joined, warpSize, clocks[n].lanes); });
  }
  share(warp * warpSize, warpSize, lanes);
}

// Threads that meet have all learnt what one has. A fence that one of them made and has not yet
// published counts for all: "everyone fences, the block meets, thread 0 raises the flag".
void Ordering::share(int first, int count, unsigned lanes) {
  if (!any_fence_ && !any_knowledge_) return;
  const auto each = [&](const auto& visit) {
    for (int thread = first; thread < first + count; ++thread) {
      if (lanes >> thread % warpSize & 1) visit(clocks_[thread], thread);
    }
  };
  Time seen = 0;
  bool fenced[2] = {};
  Knowledge all;
  const void* previous = nullptr;
  each([&](const Clock& clock, int) {
    seen = std::max(seen, clock.seen);
    for (int s = 0; s < 2; ++s)
      fenced[s] |= clock.fences[s].of_thread && !clock.fences[s].published;
    if (std::exchange(previous, clock.knowledge.get()) != clock.knowledge.get()) {
      all = join(all, clock.knowledge);
    }
  });
  each([&](Clock& clock, int thread) {
    clock.seen = seen;
    if (clock.knowledge != all) clock.knowledge = all;
    for (int s = 0; s < 2; ++s) {
      if (!fenced[s]) continue;
      clock.fences[s] = {now_, std::max(clock.last_warp_call, warps_[thread / warpSize].sync),
                         blocks_[thread / per_block_].barrier};
    }
  });
}

Knowledge Ordering::join(const Knowledge& a, const Knowledge& b) {
  if (!a || !b || a == b) return a ? a : b;
  if (a != last_join_[0] || b != last_join_[1]) {
    auto both = std::make_shared<std::vector<Time>>(*b);
    const bool b_knew_all = !merge(*both, *a);
    last_join_[2] = b_knew_all ? b : *both == *a ? a : both;
    last_join_[0] = a;
    last_join_[1] = b;
  }
  return last_join_[2];
}

void Ordering::release(int thread, Handoff& handoff) {
  any_knowledge_ = true;
  const Clock& clock = clocks_[thread];
  std::vector<Time>& gathered = handoff.gathered;
  if (gathered.size() < entries_) gathered.resize(entries_);
  if (clock.knowledge && clock.knowledge != handoff.last_gathered) {
    merge(gathered, *(handoff.last_gathered = clock.knowledge));
  }
  const auto raise = [&](size_t entry, Time time) {
    gathered[entry] = std::max(gathered[entry], time);
  };
  raise(0, clock.seen);
  raise(thread_entry(thread), tick());
  raise(warp_entry(thread), warps_[thread / warpSize].sync);
  raise(block_entry(thread), blocks_[thread / per_block_].barrier);
  for (int n = 0; n < warpSize && clock.last_warp_call >= gang_start_; ++n) {
    raise(thread_entry(thread / warpSize * warpSize + n), clock.lanes[n]);
  }
}

void Ordering::acquire(int thread, const Handoff& handoff) {
  Clock& clock = clocks_[thread];
  clock.knowledge = join(clock.knowledge, handoff.completed);
  clock.seen = std::max(clock.seen, entry_of(clock.knowledge, 0));
}

Ticket Ordering::begin_work(const Background& kind, int thread) {
  return work_.emplace_back(BackgroundWork{tick(), &kind, thread}).ticket;
}

BackgroundWork* Ordering::find_work(Ticket ticket) {
  if (ticket < gang_start_) return nullptr;
  if (last_found_ >= work_.size() || work_[last_found_].ticket != ticket) {
    const auto earlier = [&](const BackgroundWork& work) { return work.ticket < ticket; };
    last_found_ = std::partition_point(work_.begin(), work_.end(), earlier) - work_.begin();
  }
  return &work_[last_found_];
}

void Ordering::end_work_with(Ticket ticket, Handoff& handoff) {
  any_knowledge_ = true;
  if (!handoff.entry) handoff.entry = entries_++;
  if (handoff.gathered.size() < entries_) handoff.gathered.resize(entries_);
  BackgroundWork& work = *find_work(ticket);
  if (work.entry) return;  // an earlier phase tells of it already
  work.entry = handoff.entry;
  work.handed_over = handoff.gathered[handoff.entry] = tick();
}

// After counting barriers, we take a fence to cover all that the block has done.
void Ordering::fence(int thread, Scope scope) {
  any_fence_ = true;
  any_device_fence_ |= scope == Scope::device;
  Clock& clock = clocks_[thread];
  tick();
  clock.fences[static_cast<int>(scope)] = {
      now_, std::max(clock.last_warp_call, warps_[thread / warpSize].sync),
      clock.knowledge ? now_ : blocks_[thread / per_block_].barrier};
}

void Ordering::observe(int thread, const void* address) {
  Clock& clock = clocks_[thread];
  clock.last_atomic = now_;
  if (!any_fence_) return;
  const auto found = published_at_.find(address);
  if (found != published_at_.end()) clock.seen = std::max(clock.seen, found->second);
}

void Ordering::publish(int thread, const void* address) {
  if (!any_fence_) return;
  for (const Scope scope : {Scope::block, Scope::device}) {
    Fence& fence = clocks_[thread].fences[static_cast<int>(scope)];
    if (!fence.of_thread) continue;
    published_at_[address] = tick();
    if (std::exchange(fence.published, true)) continue;

    const auto add = [&](uint64_t author, Time covers) {
      std::vector<Publication>& list = publications_[author];
      if (list.empty() || covers > list.back().covers || scope > list.back().scope) {
        list.push_back({covers, now_, scope});
      }
    };
    const Authors authors = authors_of(gang_start_, thread, thread / per_block_);
    add(authors.thread, fence.of_thread);
    add(authors.warp, fence.of_warp);
    add(authors.block, fence.of_block);
  }
}

bool Ordering::was_published(const Access& access, int thread) const {
  if (is_atomic(access.touch)) return true;  // it needs no fence
  const bool same_block = access.gang_start == gang_start_ && access.slot == thread / per_block_;
  const Authors authors = authors_of(access.gang_start, access.number, access.slot);
  for (const uint64_t author : {authors.thread, authors.warp, authors.block}) {
    const auto found = publications_.find(author);
    if (found == publications_.end()) continue;
    const std::vector<Publication>& list = found->second;
    auto later = std::partition_point(list.begin(), list.end(),
                                      [&](const Publication& p) { return p.at <= access.time; });
    for (; later != list.end() && later->at <= clocks_[thread].seen; ++later) {
      if ((later->scope == Scope::device || same_block) && access.time < later->covers) return true;
    }
  }
  return false;
}

}  // namespace pop_emulator
