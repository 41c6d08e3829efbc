// A race is two accesses to one address that conflict, and that nothing puts in order. This is the
// way that nearly every access takes; races.cpp has the rest.
#pragma once

#include "tools/emulator/checker/watch.hpp"

namespace pop_emulator {

// The commonest reasons for an access to be over. Ordering::before() knows all.
POP_INLINE bool plainly_over(Stamp stamp, Stamp floor, int thread) {
  if (stamp < floor) return true;
  const auto in_block = static_cast<unsigned>(thread_of(stamp) - hot.first_number);
  return stamp >= hot.gang &&
         (thread_of(stamp) == thread ||
          (stamp < hot.barrier && in_block < static_cast<unsigned>(hot.numbers_per_block)));
}

// Adds an access to a run, if it fits. Within a line, `byte` is its offset.
POP_INLINE bool extend(Run& run, Stamp& first, size_t byte, size_t size, Stamp now, Stamp floor) {
  if (first < floor) {
    first = now;
    run = {static_cast<uint8_t>(byte), static_cast<uint8_t>(byte + size), Run::one_thread};
    return true;
  }
  if (byte != run.end) return false;
  const bool second = now == first + 1 && size == byte - run.begin && !(size & (size - 1));
  if (second && run.step == Run::one_thread) run.step = static_cast<uint8_t>(__builtin_ctzl(size));
  if (now != run.at(first, byte) || now != run.at(first, byte + size - 1)) return false;
  run.end = static_cast<uint8_t>(byte + size);
  return true;
}

POP_INLINE bool is_no_obstacle(const Run& run, Stamp first, size_t byte, size_t size, Stamp floor,
                               int thread) {
  if (first < floor || !run.overlaps(byte, size)) return true;
  return byte >= run.begin && plainly_over(run.at(first, byte), floor, thread) &&
         plainly_over(run.at(first, byte + size - 1), floor, thread);
}

// Returns false if the line needs cells for this access.
template <Touch touch>
POP_INLINE bool fits_runs(Line& line, size_t byte, size_t size, Stamp now, Stamp floor,
                          int thread) {
  if (!is_no_obstacle(line.writes, line.first_write, byte, size, floor, thread)) return false;
  if (touch == Touch::write) {
    return is_no_obstacle(line.reads, line.first_read, byte, size, floor, thread) &&
           extend(line.writes, line.first_write, byte, size, now, floor);
  }
  // A write that races with this read also races with one by an earlier block.
  const bool covered = line.first_read >= floor && line.first_read < hot.gang &&
                       byte >= line.reads.begin && byte + size <= line.reads.end;
  return covered || extend(line.reads, line.first_read, byte, size, now, floor);
}

inline bool in_one_warp(const Access& a, const Access& b) {
  return a.gang_start == b.gang_start && a.number / warpSize == b.number / warpSize;
}

// For a plain read or write that lies within one line. Returns false if it needs a closer look.
template <Touch touch>
POP_INLINE bool is_plainly_no_race(const Shadow& shadow, size_t offset, size_t size, Stamp now,
                                   int thread) {
  Line& line = shadow.lines()[offset / line_bytes];
  const size_t byte = offset % line_bytes;
  const Stamp floor = shadow.floor;
  if (!line.cells)
    return shadow.may_use_runs && fits_runs<touch>(line, byte, size, now, floor, thread);
  if ((byte | size) & ((1 << line.cell_shift) - 1)) return false;

  Cell* cell = line.cells + (byte >> line.cell_shift);
  for (size_t count = size >> line.cell_shift; count > 0; --count, ++cell) {
    auto& [oldest, newest] = cell->others;
    if (!plainly_over(cell->write, floor, thread)) return false;
    if (touch == Touch::read) {
      if ((oldest | newest) & not_a_plain_read) return false;
      (plainly_over(oldest, floor, thread) ? oldest : newest) = now;
    } else {
      if (!plainly_over(oldest, floor, thread) || !plainly_over(newest, floor, thread))
        return false;
      *cell = {now, {}};
    }
  }
  return true;
}

void check_for_races(Region& region, const Attempt& attempt);  // any access

}  // namespace pop_emulator
