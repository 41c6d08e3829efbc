#include "tools/emulator/checker/repeats.hpp"

#include <cuda_emulator.h>

#include <algorithm>
#include <map>
#include <string>

#include "tools/emulator/checker/watch.hpp"

namespace pop_emulator {

std::atomic<uint64_t> effects_outside_memory;

struct Memo {
  struct Buffer {
    char* begin;
    size_t bytes;
    bool read, written;  // as far as the checked blocks showed
    uint64_t digest;     // of the contents with which the launch can be replayed
    std::string after;   // what it then leaves there, if that differs
  };

  std::vector<Buffer> buffers;  // those that it touches; all, if it was only sampled
  bool usable = false;
  int misses = 0;  // since the last replay
};

namespace {

constexpr size_t most_memos = 1024, most_kept_bytes = size_t{1} << 29;
constexpr int most_misses = 3;

// A launch is worth remembering if it takes longer than this, in nanoseconds. To keep its digests
// in case that it comes again, it must take the second time for each byte.
constexpr int64_t least_cost = 200'000, cost_per_byte = 8;

uint64_t memory_epoch = 1;

std::map<std::string, Memo>& memos() {
  static auto& all = *new std::map<std::string, Memo>;
  return all;
}

std::string memo_key(const Launch& launch) {
  std::string key(static_cast<const char*>(launch.arguments), launch.argument_bytes);
  const auto add = [&](const auto&... parts) {
    (key.append(reinterpret_cast<const char*>(&parts), sizeof parts), ...);
  };
  add(launch.function, launch.run_thread, launch.grid, launch.block, launch.cluster,
      launch.shared_bytes, launch.cooperative);
  return key;
}

uint64_t digest_of(const Memo::Buffer& buffer) {
  Region& region = *region_near(buffer.begin);
  Shadow& shadow = region.shadow;
  if (std::exchange(shadow.digest_epoch, memory_epoch) != memory_epoch || region.host_may_touch()) {
    shadow.digest = std::hash<std::string_view>()({buffer.begin, buffer.bytes});
  }
  return shadow.digest;
}

Region* region_of(const Memo::Buffer& buffer) {
  Region* const region = region_near(buffer.begin);
  const bool same = region && region->begin == buffer.begin && region->bytes == buffer.bytes;
  return same && !region->freed_at ? region : nullptr;
}

bool has_rivals(const Region& region) {
  const auto rival = [](const PendingSpan& old) {
    return !watch->ordering.streams_done().covers(old.mark);
  };
  return std::any_of(region.shadow.pending.begin(), region.shadow.pending.end(), rival);
}

std::vector<Memo::Buffer> buffers_of_launch() {
  const Stamp start = first_stamp_at(watch->launch().start);
  std::vector<Memo::Buffer> buffers;
  for_each_region([&](const Region& region) {
    const bool read = region.shadow.last_use[0] >= start,
               written = region.shadow.last_use[1] >= start;
    if (region.space == Space::shared || !(read || written || watch->skipped_gangs)) return;
    buffers.push_back({region.begin, region.bytes, read, written, 0, {}});
  });
  return buffers;
}

void make_room(size_t bytes, const Memo* needed) {
  for (const auto& [key, memo] : memos()) {
    for (const Memo::Buffer& buffer : memo.buffers) bytes += buffer.after.size();
  }
  for (auto& [key, memo] : memos()) {
    if (bytes > most_kept_bytes && &memo != needed) memo = {};
  }
}

}  // namespace

void memory_may_have_changed() { ++memory_epoch; }
void forget_launches() { memos().clear(); }

Repeat::Repeat(const Launch& launch, Mark mark)
    : mark_(mark), spent_before_(hot.spent), effects_before_(effects_outside_memory) {
  if (options().check_budget == 0 || hot.counting) return;
  if (memos().size() == most_memos) memos().clear();
  memo_ = &memos()[memo_key(launch)];
}

bool Repeat::replay() {
  if (!memo_ || memo_->buffers.empty() || memo_->misses >= most_misses) return false;
  if (watch->horizon < first_stamp_at(watch->launch().start)) return false;  // it may race

  bool same = std::exchange(memo_->usable, false);
  for (Memo::Buffer& buffer : memo_->buffers) {
    const Region* const region = region_of(buffer);
    if (!region || has_rivals(*region)) return false;
    const uint64_t digest = digest_of(buffer);
    same &= std::exchange(buffer.digest, digest) == digest;
  }
  knows_state_before_ = true;
  memo_->misses = same ? 0 : memo_->misses + 1;
  if (!same) return false;

  for (const Memo::Buffer& buffer : memo_->buffers) {
    if (buffer.after.copy(buffer.begin, buffer.bytes) > 0)
      region_of(buffer)->shadow.digest_epoch = 0;
    if (buffer.read || buffer.written) note_replay(*region_of(buffer), buffer.written, mark_);
  }
  return memo_->usable = true;
}

void Repeat::ran() {
  if (!memo_) return;
  const int64_t cost = hot.spent - spent_before_;
  const std::vector<Memo::Buffer> before = std::exchange(memo_->buffers, {});
  memo_->usable = false;
  if ((cost < least_cost && !watch->skipped_gangs) || effects_outside_memory != effects_before_)
    return;

  std::vector<Memo::Buffer>& buffers = memo_->buffers = buffers_of_launch();
  size_t bytes = 0;
  bool in_place = watch->skipped_gangs;  // for all we know
  for (const Memo::Buffer& buffer : buffers) {
    bytes += buffer.bytes;
    in_place |= buffer.read && buffer.written;
  }
  if (!watch->skipped_gangs && cost < static_cast<int64_t>(bytes / 4)) return buffers.clear();

  const auto same_place = [](const Memo::Buffer& a, const Memo::Buffer& b) {
    return a.begin == b.begin;
  };
  if (knows_state_before_ &&
      std::equal(buffers.begin(), buffers.end(), before.begin(), before.end(), same_place)) {
    for (size_t i = 0; i < buffers.size(); ++i) {
      Memo::Buffer& buffer = buffers[i];
      buffer.digest = before[i].digest;
      if (digest_of(buffer) == buffer.digest) continue;
      if (buffer.bytes > most_kept_bytes) return;
      make_room(buffer.bytes, memo_);
      buffer.after.assign(buffer.begin, buffer.bytes);
    }
    memo_->usable = true;
  } else if (!in_place && cost >= cost_per_byte * static_cast<int64_t>(bytes)) {
    // It reads nothing that it writes, so on memory as it is now it would change nothing.
    for (Memo::Buffer& buffer : buffers) buffer.digest = digest_of(buffer);
    memo_->usable = true;
  }
}

}  // namespace pop_emulator
