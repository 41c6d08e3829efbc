#include "tools/emulator/checker/shadow.hpp"

#include <algorithm>
#include <cstdio>

namespace pop_emulator {
namespace {

size_t cells_in_use = 0;

// The system gives a page of zeros only when it is first written.
template <class T>
T* zeros(size_t count) {
  if (void* memory = calloc(count, sizeof(T))) return static_cast<T*>(memory);
  fputs("the checker has run out of memory\n", stderr);
  _Exit(1);
}

// Calls visit(word, mask) for the bits of these bytes, while it returns true.
template <class Visit>
bool each_word(size_t offset, size_t size, const Visit& visit) {
  for (size_t count; size > 0; offset += count, size -= count) {
    count = std::min(size, line_bytes - offset % line_bytes);
    const uint64_t mask = ~uint64_t{0} >> (line_bytes - count) << offset % line_bytes;
    if (!visit(offset / line_bytes, mask)) return false;
  }
  return true;
}

}  // namespace

Stamp Line::last_write(size_t byte) const {
  if (!cells) return writes.overlaps(byte, 1) ? writes.at(first_write, byte) : 0;
  return cells[byte >> cell_shift].write;
}

void Shadow::FreeCells::operator()(Cell* cells) const {
  cells_in_use -= count;
  std::free(cells);
}

size_t Shadow::cell_bytes_in_use() { return cells_in_use * sizeof(Cell); }

Cell* Shadow::take_cells(size_t count) {
  const size_t room = chunks_.empty() ? 0 : chunks_.back().get_deleter().count;
  if (taken_ + count > room) {
    const size_t more = std::clamp<size_t>(2 * room, 256, 1 << 20);
    chunks_.emplace_back(zeros<Cell>(more), FreeCells{more});
    cells_in_use += more;
    taken_ = 0;
  }
  return &chunks_.back()[std::exchange(taken_, taken_ + count)];
}

void Shadow::make_lines(size_t capacity) {
  if (!lines_) lines_.reset(zeros<Line>(capacity / line_bytes + 1));
}

void Shadow::split(Line& line, size_t alignment) {
  for (const Run& run : {line.writes, line.reads}) {
    if (!line.cells && run.end) alignment |= run.begin | run.end | 1 << run.step;
  }
  const int shift = __builtin_ctzl(alignment | 4);
  if (line.cells && line.cell_shift <= shift) return;

  Cell* const cells = take_cells(line_bytes >> shift);
  for (size_t i = 0; i < line_bytes >> shift; ++i) {
    const size_t byte = i << shift;
    if (line.cells) {
      cells[i] = line.cells[byte >> line.cell_shift];
    } else {
      cells[i].write = line.last_write(byte);
      if (line.reads.overlaps(byte, 1)) cells[i].others[0] = line.reads.at(line.first_read, byte);
    }
  }
  line.cells = cells;
  line.cell_shift = static_cast<uint8_t>(shift);
}

void Shadow::forget_accesses() {
  lines_.reset();
  chunks_.clear();
  taken_ = 0;
  gang = 0;
}

void Shadow::forget_accesses(size_t offset, size_t bytes) {
  if (!lines_) return;
  each_word(offset, bytes, [&](size_t n, uint64_t mask) {
    Line& line = lines_[n];
    if (!line.cells && (line.first_write || line.first_read)) line = {};
    for (size_t i = 0; line.cells && i < line_bytes >> line.cell_shift; ++i) {
      if (mask >> (i << line.cell_shift) & 1) line.cells[i] = {};
    }
    return true;
  });
}

void Shadow::mark_written(size_t offset, size_t size, size_t capacity, bool written) {
  if (!written_) written_.reset(zeros<uint64_t>(capacity / line_bytes + 1));
  each_word(offset, size, [&](size_t n, uint64_t mask) {
    written_[n] = written ? written_[n] | mask : written_[n] & ~mask;
    return true;
  });
}

bool Shadow::any_written(size_t offset, size_t size) const {
  const auto none = [&](size_t n, uint64_t mask) { return !(written_[n] & mask); };
  return fully_written || (written_ && !each_word(offset, size, none));
}

bool Shadow::all_written(size_t offset, size_t size) const {
  const auto all = [&](size_t n, uint64_t mask) { return (written_[n] & mask) == mask; };
  return fully_written || (written_ && each_word(offset, size, all));
}

void Shadow::clear_written(size_t bytes) {
  fully_written = false;
  if (written_) std::fill_n(written_.get(), bytes / line_bytes + 1, 0);
}

}  // namespace pop_emulator
