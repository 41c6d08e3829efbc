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
    size_t lineage;
    const char* begin;  // when the launch ran
    size_t bytes;
    bool read, written;  // as far as the checked blocks showed
    bool whole;          // no byte was unwritten afterwards
    uint64_t digest;     // of the contents with which the launch can be replayed
    std::string after;   // what it then leaves there, if that differs
  };

  std::vector<Buffer> buffers;  // those that it touches; all, if it was only sampled
  bool has_run = false, sampled = false, usable = false;
  int misses = 0;  // since the last replay
};

namespace {

constexpr size_t most_memos = 1024, most_kept_bytes = size_t{1} << 29;
constexpr int most_misses = 3;

// A launch is worth remembering if it takes longer than this, in nanoseconds. To keep its digests
// in case that it comes again, it must take the second time for each byte.
constexpr int64_t least_cost = 200'000, cost_per_byte = 8;

// In a benchmark, even a new launch will come again. Its digests are taken at once if there are at
// most so many bytes for each of its threads.
constexpr uint64_t bytes_per_thread = 64;

uint64_t memory_epoch = 1;
bool is_benchmark = false;

std::map<std::string, Memo>& memos() {
  static auto& all = *new std::map<std::string, Memo>;
  return all;
}

const char* word_at(const char* bytes) {
  const char* word;
  memcpy(&word, bytes, sizeof word);
  return word;
}

// A pointer among the arguments goes by its buffer's lineage and its offset.
std::string memo_key(const Launch& launch) {
  std::string key(static_cast<const char*>(launch.arguments), launch.argument_bytes);
  const auto add = [&](const auto&... parts) {
    (key.append(reinterpret_cast<const char*>(&parts), sizeof parts), ...);
  };
  for (size_t at = 0; at + sizeof(char*) <= launch.argument_bytes; at += sizeof(char*)) {
    const char* const pointer = word_at(&key[at]);
    const Region* const region = region_near(pointer);
    if (!region || region->freed_at) continue;
    memset(&key[at], 0, sizeof pointer);
    add(at, region->lineage, pointer - region->begin);
  }
  add(launch.function, launch.run_thread, launch.grid, launch.block, launch.cluster,
      launch.shared_bytes, launch.cooperative);
  return key;
}

uint64_t digest_of(Region& region) {
  Shadow& shadow = region.shadow;
  if (std::exchange(shadow.digest_epoch, memory_epoch) != memory_epoch || region.host_may_touch()) {
    shadow.digest = std::hash<std::string_view>()({region.begin, region.bytes});
  }
  return shadow.digest;
}

Region* region_of(const Memo::Buffer& buffer) { return region_of_lineage(buffer.lineage); }

bool holds_addresses(const char* begin, size_t bytes) {
  for (size_t at = 0; at + sizeof(char*) <= bytes; at += sizeof(char*)) {
    if (is_device_address(word_at(begin + at))) return true;
  }
  return false;
}

// Would the launch do the same to this buffer, now that it or another has a new address?
bool bears_move(const Memo::Buffer& buffer) {
  Region& region = *region_of(buffer);
  if (region.begin != buffer.begin) {
    if (buffer.read && !region.shadow.all_written(0, region.bytes)) return false;
    if (buffer.written && !buffer.whole) return false;
  }
  if (region.shadow.without_addresses != buffer.digest) {
    if (holds_addresses(region.begin, region.bytes)) return false;
    region.shadow.without_addresses = buffer.digest;
  }
  return !holds_addresses(buffer.after.data(), buffer.after.size());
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
    const bool whole = region.shadow.all_written(0, region.bytes);
    buffers.push_back({region.lineage, region.begin, region.bytes, read, written, whole, 0, {}});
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
    : threads_(volume(launch.grid) * volume(launch.block)),
      mark_(mark),
      spent_before_(hot.spent),
      effects_before_(effects_outside_memory) {
  if (options().check_budget == 0 || hot.counting) return;
  if (memos().size() == most_memos) memos().clear();
  memo_ = &memos()[memo_key(launch)];
}

void Repeat::note_state_before() {
  uint64_t bytes = 0;
  for_each_region([&](const Region& region) { bytes += region.bytes; });
  if (bytes / bytes_per_thread > threads_) return;
  for_each_region([&](Region& region) {
    if (region.space == Space::shared) return;
    Memo::Buffer& buffer = memo_->buffers.emplace_back();
    buffer.lineage = region.lineage;
    buffer.digest = digest_of(region);
  });
  knows_state_before_ = true;
}

bool Repeat::replay(bool would_be_checked) {
  if (!memo_ || memo_->misses >= most_misses) return false;
  if (would_be_checked && watch->horizon < first_stamp_at(watch->launch().start)) {
    return false;  // it may race
  }
  if (memo_->buffers.empty()) {
    if (is_benchmark && !memo_->has_run) note_state_before();
    return false;
  }

  bool same = std::exchange(memo_->usable, false), moved = false;
  for (Memo::Buffer& buffer : memo_->buffers) {
    Region* const region = region_of(buffer);
    if (!region || (would_be_checked && has_rivals(*region))) return false;
    const uint64_t digest = digest_of(*region);
    same &= std::exchange(buffer.digest, digest) == digest;
    moved |= region->begin != buffer.begin;
  }
  if (same && moved) same = std::all_of(memo_->buffers.begin(), memo_->buffers.end(), bears_move);
  knows_state_before_ = true;
  memo_->misses = same ? 0 : memo_->misses + 1;
  if (!same) return false;

  for (const Memo::Buffer& buffer : memo_->buffers) {
    Region& region = *region_of(buffer);
    if (buffer.after.copy(region.begin, buffer.bytes) > 0) region.shadow.digest_epoch = 0;
    if (buffer.written || memo_->sampled) region.shadow.fully_written |= moved && buffer.whole;
    if (buffer.read || buffer.written) note_replay(region, buffer.written, mark_);
  }
  is_benchmark = true;
  return memo_->usable = true;
}

void Repeat::ran() {
  if (!memo_) return;
  const bool is_first = !std::exchange(memo_->has_run, true);
  const int64_t cost = hot.spent - spent_before_;
  std::map<size_t, uint64_t> before;  // digests, by lineage
  for (const Memo::Buffer& buffer : memo_->buffers) before[buffer.lineage] = buffer.digest;
  memo_->buffers.clear();
  memo_->usable = false;
  memo_->sampled = watch->skipped_gangs;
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

  const auto is_known = [&](const Memo::Buffer& buffer) { return before.count(buffer.lineage); };
  const bool knows_state =
      knows_state_before_ && std::all_of(buffers.begin(), buffers.end(), is_known);
  if (!in_place && (is_first || !knows_state) &&
      cost >= cost_per_byte * static_cast<int64_t>(bytes)) {
    // It reads nothing that it writes, so on memory as it is now it would change nothing.
    for (Memo::Buffer& buffer : buffers) buffer.digest = digest_of(*region_of(buffer));
    memo_->usable = true;
  } else if (knows_state) {
    for (Memo::Buffer& buffer : buffers) {
      buffer.digest = before[buffer.lineage];
      if (digest_of(*region_of(buffer)) == buffer.digest) continue;
      if (buffer.bytes > most_kept_bytes) return;
      make_room(buffer.bytes, memo_);
      buffer.after.assign(buffer.begin, buffer.bytes);
    }
    memo_->usable = true;
  }
}

}  // namespace pop_emulator
