#include "tools/emulator/checker/races.hpp"

#include <algorithm>

#include "tools/emulator/checker/budget.hpp"
#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/checker/source_lines.hpp"

namespace pop_emulator {
namespace {

// Threads that all store the same value, such as a flag `found = 1`, do no harm. A hook runs before
// its store, so we keep the old bytes and compare a moment later.
struct {
  Collision collision;
  char old_bytes[16];
} unsettled;

// Did another thread store next to this one, with the same instruction? Then it is an array of
// data.
bool has_neighbour(const Access& write, const Region& region, size_t offset, size_t size) {
  for (const size_t beside : {offset - size, offset + size}) {
    if (beside >= region.bytes) continue;
    const Stamp stamp = region.shadow.lines()[beside / line_bytes].last_write(beside % line_bytes);
    if (!stamp) continue;
    const Access other = watch->history.unpack(stamp);
    if (other.pc == write.pc && other.in_block_of(write) && other.thread != write.thread)
      return true;
  }
  return false;
}

// Volatile is the old way to raise a flag and poll it, which is sound. It is also the old way to
// share data without a barrier, which is not. We tell them apart by how the store looks.
bool is_flag(const Access& read, const Access& write, const Region& region, size_t offset,
             size_t size) {
  if (in_one_warp(read, write) && region.space == Space::shared) return false;
  if (write.fenced) return true;
  return !has_neighbour(write, region, offset, size) && (write.tested || !in_one_warp(read, write));
}

// Whether two accesses could conflict, by their kinds alone.
bool may_conflict(const Site& a, const Site& b) {
  if (a.touch > b.touch) return may_conflict(b, a);
  if (is_read(a.touch) && is_read(b.touch)) return false;
  switch (a.touch) {
    case Touch::read: return b.touch != Touch::conditional_atomic;
    case Touch::write: return true;
    case Touch::volatile_read:
    case Touch::volatile_write: return b.touch == Touch::volatile_write;
    default: return false;
  }
}

bool conflict(const Collision& collision) {
  const History& history = watch->history;
  const Site &a = history.site_of(collision.now), &b = history.site_of(collision.earlier);
  if (is_read(a.touch) && is_read(b.touch)) return false;
  const bool scoped = a.block_scope || b.block_scope;
  if (!scoped && !may_conflict(a, b)) return false;
  if (watch->ordering.before(collision.earlier, current_thread().number)) return false;

  const Access now = history.unpack(collision.now), earlier = history.unpack(collision.earlier);
  if (scoped && !now.in_block_of(earlier)) return true;
  if (!may_conflict(a, b)) return false;
  if (a.touch == Touch::write || b.touch == Touch::write) return true;
  if (a.touch != Touch::volatile_read && b.touch != Touch::volatile_read) return true;
  const Region& region = *collision.region;
  return !is_flag(is_read(a.touch) ? now : earlier, is_read(a.touch) ? earlier : now, region,
                  collision.address - region.begin, collision.size);
}

void check_proxy(const Collision& collision) {
  const bool ordinary =
      collision.earlier >= hot.gang && thread_of(collision.earlier) != in_background;
  if (!ordinary || !watch->ordering.find_work(time_of(collision.now))->kind->async_proxy) return;
  const int slot = thread_of(collision.earlier) / hot.numbers_per_block;
  if (watch->ordering.proxy_fenced_since(time_of(collision.earlier), slot)) return;
  report_missing_proxy_fence(collision);
}

void examine(Region& region, Cell& cell, size_t offset, size_t size, Stamp now) {
  const int thread = current_thread().number;
  const Stamp floor = region.shadow.floor;
  const History& history = watch->history;
  const Touch touch = history.site_of(now).touch;
  const auto with = [&](Stamp earlier) {
    return Collision{&region, region.begin + offset, size, now, earlier};
  };
  const auto collides = [&](Stamp earlier) {
    return !plainly_over(earlier, floor, thread) && conflict(with(earlier));
  };

  auto& [oldest, newest] = cell.others;
  bool may_be_same_value = false;
  if (collides(cell.write)) {
    const bool by_threads =
        thread_of(now) != in_background && thread_of(cell.write) != in_background;
    if (is_write(touch) && by_threads && size <= sizeof unsettled.old_bytes) {
      unsettled.collision = with(cell.write);
      memcpy(unsettled.old_bytes, region.begin + offset, size);
      hot.write_unsettled = hot.detour = true;
      // If it is the same, those who read it meanwhile would have read the same too.
      may_be_same_value = site_number(cell.write) == site_number(now);
    } else {
      report_race(with(cell.write));
    }
  } else if (thread_of(now) == in_background && is_read(touch) && region.shadow.is_shared) {
    check_proxy(with(cell.write));
  }

  // Atomics on one address come one after another. Whoever made the last may reset a counter.
  const bool took_last_ticket = is_write(touch) && is_atomic(history.site_of(oldest).touch) &&
                                is_atomic(history.site_of(newest).touch) &&
                                (newest < floor || watch->ordering.before(newest, thread));
  if (!may_be_same_value) {
    if (!took_last_ticket && collides(oldest)) report_race(with(oldest));
    if (collides(newest)) report_race(with(newest));
  }

  if (touch == Touch::write) {
    cell = {now, {}};
  } else if (touch == Touch::volatile_write) {
    cell.write = now;
  } else {
    // An atomic of block scope conflicts with more than any other, so it stays while its block
    // runs.
    const auto stays = [&](Stamp old) {
      return old >= hot.gang && history.site_of(old).block_scope;
    };
    if (newest < floor) newest = 0;
    if (plainly_over(oldest, floor, thread) && !stays(oldest)) {
      oldest = now;
    } else if (!stays(newest) || stays(oldest)) {
      newest = now;
    }
  }
}

}  // namespace

void check_for_races(Region& region, const Attempt& attempt) {
  const int thread = current_thread().number;
  const Touch touch = attempt.site.touch;
  const Stamp now =
      watch->history.bits_of(attempt.site) |
      (attempt.work ? first_stamp_at(attempt.work) | in_background : hot.now | thread);
  const size_t begin = attempt.address - region.begin, end = begin + attempt.size;
  Shadow& shadow = region.shadow;

  for (size_t offset = begin, size; offset < end; offset += size) {
    const size_t byte = offset % line_bytes;
    size = std::min(end - offset, line_bytes - byte);
    const bool done = attempt.work && shadow.is_shared ? false  // it may lack a proxy fence
                      : touch == Touch::read
                          ? is_plainly_no_race<Touch::read>(shadow, offset, size, now, thread)
                      : touch == Touch::write
                          ? is_plainly_no_race<Touch::write>(shadow, offset, size, now, thread)
                          : false;
    if (done) continue;

    Line& line = shadow.lines()[offset / line_bytes];
    if (!line.cells) hot.spent += split_cost;
    shadow.split(line, byte | size);
    Cell* const first = line.cells + (byte >> line.cell_shift);
    const Cell before = *first;
    examine(region, *first, offset, size, now);
    for (Cell* cell = first + 1; cell < first + (size >> line.cell_shift); ++cell) {
      if (memcmp(cell, &before, sizeof before) == 0) {
        *cell = *first;  // the same past has the same verdict
      } else {
        examine(region, *cell, offset, size, now);
      }
    }
  }
}

void settle_write() {
  if (!hot.write_unsettled) return;
  hot.write_unsettled = false;
  hot.update();
  const Collision& collision = unsettled.collision;
  if (memcmp(unsettled.old_bytes, collision.address, collision.size) != 0) report_race(collision);
}

std::optional<Writer> last_writer(const void* address) {
  const Region* region = region_near(address);
  if (!region || !region->holds(address, 1) || !region->shadow.lines()) return {};
  const size_t offset = static_cast<const char*>(address) - region->begin,
               byte = offset % line_bytes;
  const Line& line = region->shadow.lines()[offset / line_bytes];
  Stamp last = line.last_write(byte);
  for (int i = 0; line.cells && i < 2; ++i) {
    const Stamp other = line.cells[byte >> line.cell_shift].others[i];
    if (is_atomic(watch->history.site_of(other).touch) && time_of(other) >= time_of(last))
      last = other;
  }
  if (!last) return {};
  const Access write = watch->history.unpack(last);
  return Writer{source_line({write.pc}), write.launch->kernel, thread_name(write)};
}

}  // namespace pop_emulator
