// A race is two accesses to one address that conflict, and that nothing puts in order.
#include <algorithm>

#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/checker/session.hpp"
#include "tools/emulator/checker/source_lines.hpp"
#include "tools/emulator/checker/watch.hpp"

namespace pop_emulator {
namespace {

constexpr size_t most_cells = size_t{16} << 20;  // for one allocation: 768 MiB of them

struct Collision {
  const Region* region;
  const char* address;
  size_t size;
  Access now, earlier;
};

// Threads that all store the same value, such as a flag `found = 1`, do no harm. A hook runs before
// its store, so we keep the old bytes and compare a moment later.
struct {
  Collision collision;
  char old_bytes[16];
} unsettled;

bool in_one_warp(const Access& a, const Access& b) {
  return a.block == b.block && a.thread / warpSize == b.thread / warpSize;
}

// Did another thread store next to this one, with the same instruction? Then it is an array of
// data.
bool has_neighbour(const Access& write, const Region& region, size_t offset, size_t size) {
  for (const size_t beside : {offset - size, offset + size}) {
    if (beside >= region.bytes) continue;
    const Access& other = region.shadow.cells[beside >> region.shadow.cell_shift].write;
    if (other.pc == write.pc && other.block == write.block && other.thread != write.thread) {
      return true;
    }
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

bool conflict(const Access& a, const Access& b, const Region& region, size_t offset, size_t size) {
  if (a.touch > b.touch) return conflict(b, a, region, offset, size);
  if ((a.block_scope || b.block_scope) && a.block != b.block) return true;
  switch (a.touch) {
    case Touch::read: return b.touch != Touch::conditional_atomic && !is_read(b.touch);
    case Touch::write: return true;
    case Touch::volatile_read:
      return b.touch == Touch::volatile_write && !is_flag(a, b, region, offset, size);
    case Touch::volatile_write: return b.touch == Touch::volatile_write;
    default: return false;
  }
}

// As in `sum += x`.
bool updates_in_place(const Access& a, const Access& b) {
  return is_read(a.touch) != is_read(b.touch) && !is_atomic(a.touch) && !is_atomic(b.touch) &&
         source_line({lengthen(a.pc)}).line == source_line({lengthen(b.pc)}).line;
}

std::string advice(const Collision& collision) {
  const Access &now = collision.now, &earlier = collision.earlier;
  const bool both_write = is_write(now.touch) && is_write(earlier.touch);
  if (now.block != earlier.block && (now.block_scope || earlier.block_scope)) {
    return "An atomic whose name ends in _block holds only among the threads of one block, and "
           "another block's update can be lost. Drop the _block, or give each block an address of "
           "its own.";
  }
  if (now.block != earlier.block && watch->ordering.only_block_fences()) {
    return "__threadfence_block() orders accesses only as its own block sees them. To hand data to "
           "another block, use __threadfence() and then an atomic.";
  }
  if (watch->ordering.has_used_atomics(now.thread) && !is_atomic(now.touch) &&
      !is_atomic(earlier.touch) && now.block != earlier.block) {
    return "An atomic alone does not order the accesses around it. If one hands this data over, as "
           "a lock or a counter does, the first thread needs __threadfence() before that atomic.";
  }
  const std::string on_sums = updates_in_place(now, earlier)
                                  ? " If several threads add to one address, use atomicAdd."
                                  : "";
  if (now.block != earlier.block) {
    return "Blocks run in any order, and no barrier reaches across them. Give each thread an "
           "element of its own, or split the work into two kernels." +
           on_sums;
  }
  if (in_one_warp(now, earlier) && watch->ordering.has_exchanged_since(earlier)) {
    return "A shuffle or a vote exchanges registers, and orders no accesses to memory. Put "
           "__syncwarp() between the two, or __syncthreads() if other warps share the data.";
  }
  if (both_write)
    return "Both store a value, and either may come last. Should their indices differ?";
  if (now.touch == Touch::volatile_read || earlier.touch == Touch::volatile_read) {
    if (!in_one_warp(now, earlier)) {
      return "volatile makes no thread wait for another. Put __syncthreads() between the read and "
             "the write.";
    }
    return "The lanes of a warp need not run in step, and volatile does not make them. Put "
           "__syncwarp() between the read and the write, or use a shuffle.";
  }
  const std::string barrier =
      in_one_warp(now, earlier)
          ? "__syncthreads() (or __syncwarp(), if only one warp shares the data)"
          : "__syncthreads()";
  if (is_read(earlier.touch)) {
    return "A fast thread can overwrite the value before a slow one has read it. Put " + barrier +
           " after the read. In a loop, that may be at the end of each turn. If the read was meant "
           "to get the new value, put it before the read instead." +
           on_sums;
  }
  return "Nothing makes the second thread wait for the first. Put " + barrier +
         " between the two." + on_sums;
}

void report_race(const Collision& collision) {
  const Access &now = collision.now, &earlier = collision.earlier;
  const bool between_blocks = now.block != earlier.block;
  if (!first_time(Fault::race, lengthen(now.pc), lengthen(earlier.pc), between_blocks)) return;
  const std::string element = element_name(*collision.region, collision.address, collision.size);
  const char* did = is_read(earlier.touch)    ? "read"
                    : is_write(earlier.touch) ? "wrote"
                                              : "atomically updated";
  report({Fault::race,
          "race on " + memory_name(*collision.region),
          {{{lengthen(now.pc)},
            words(thread_name(now.block, now.thread), " ", verb(now.touch), " ", element)},
           {{lengthen(earlier.pc)},
            words(thread_name(earlier.block, earlier.thread), " ", did, " it",
                  between_blocks ? " in the same launch" : ", with no barrier in between")}},
          advice(collision),
          2,
          int64_t{now.block} << 10 | now.thread,
          collision.region,
          between_blocks});
}

// Starts with a cell for each word, and splits them at the first access to part of one.
Cell* cells(Region& region, bool whole_words) {
  Shadow& shadow = region.shadow;
  const int shift = whole_words ? shadow.cell_shift : 0;
  if (shadow.cells && shift == shadow.cell_shift) return shadow.cells.get();

  const size_t bytes = &region == &dynamic_shared_region() ? most_shared_bytes : region.bytes;
  const size_t count = (bytes + 3) / 4 * 4 >> shift;
  const bool affordable = count <= most_cells || !is_stand_alone();
  auto* fresh = affordable ? static_cast<Cell*>(calloc(count, sizeof(Cell))) : nullptr;
  if (!fresh && !std::exchange(shadow.too_large, true)) {
    leave_unchecked(words("A buffer of ", bytes, " bytes is too large to be checked for races."));
  }
  for (size_t i = 0; fresh && shadow.cells && i < count; ++i) fresh[i] = shadow.cells[i / 4];
  shadow.cells.reset(fresh);
  shadow.cell_shift = shift;
  return fresh;
}

}  // namespace

void check_for_races(Region& region, size_t offset, size_t size, const Access& now) {
  Cell* const all = cells(region, (offset | size) % 4 == 0);
  if (!all) return;
  const int shift = region.shadow.cell_shift, thread = now.thread;
  const Ordering& ordering = watch->ordering;
  const Touch touch = now.touch;
  const bool shared = region.space == Space::shared;
  const auto over = [&](const Access& earlier) {
    return (shared && earlier.block != now.block) || ordering.before(earlier, thread);
  };

  for (size_t i = offset >> shift; i < (offset + size) >> shift; ++i) {
    Cell& cell = all[i];
    const auto compare_with = [&](const Access& earlier) {
      if (over(earlier) || !conflict(earlier, now, region, offset, size)) return;
      const Collision collision{&region, region.begin + offset, size, now, earlier};
      if (!is_write(touch) || !is_write(earlier.touch) || size > sizeof unsettled.old_bytes) {
        return report_race(collision);
      }
      unsettled.collision = collision;
      memcpy(unsettled.old_bytes, collision.address, size);
      hot.write_unsettled = true;
    };
    compare_with(cell.write);

    // Atomics on one address come one after another. Whoever made the last may reset a counter.
    auto& [oldest, newest] = cell.others;
    const bool took_last_ticket =
        is_write(touch) && is_atomic(oldest.touch) && is_atomic(newest.touch) && over(newest);
    if (!took_last_ticket) compare_with(oldest);
    compare_with(newest);

    if (touch == Touch::write) {
      cell = {now, {}};
    } else if (touch == Touch::volatile_write) {
      cell.write = now;
    } else {
      // An atomic of block scope conflicts with more than any other, so it stays while its block
      // runs.
      const auto stays = [&](const Access& old) {
        return old.block_scope && old.block == now.block;
      };
      if (over(oldest) && !stays(oldest)) {
        oldest = now;
      } else if (!stays(newest) || stays(oldest)) {
        newest = now;
      }
    }
  }
}

void checker::settle_write() {
  if (!std::exchange(hot.write_unsettled, false)) return;
  const Collision& collision = unsettled.collision;
  if (memcmp(unsettled.old_bytes, collision.address, collision.size) != 0) report_race(collision);
}

const Access* last_write(const Region& region, size_t offset) {
  const Shadow& shadow = region.shadow;
  if (!shadow.cells || shadow.authors[offset] != kernel_thread) return nullptr;
  const Cell& cell = shadow.cells[offset >> shadow.cell_shift];
  const Access* last = &cell.write;
  for (const Access& other : cell.others) {
    if (is_atomic(other.touch) && other.block >= last->block) last = &other;
  }
  return last->block ? last : nullptr;
}

}  // namespace pop_emulator
