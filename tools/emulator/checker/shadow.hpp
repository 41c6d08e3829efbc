// What the checker remembers about each part of an allocation.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <vector>

#include "tools/emulator/checker/findings.hpp"
#include "tools/emulator/checker/stamp.hpp"
#include "tools/emulator/runtime/streams.hpp"

namespace pop_emulator {

// The last write, and two of the reads and atomics since: the oldest that may still matter, and
// the newest. A write that comes after both of them nearly always comes after all.
struct Cell {
  Stamp write, others[2];
};

constexpr size_t line_bytes = 64;

// Accesses to neighbouring bytes of a line, from one site at one time: by one thread, or by one
// thread after another.
struct Run {
  static constexpr uint8_t one_thread = 6;
  uint8_t begin, end, step;  // the next thread comes after 2^step bytes

  Stamp at(Stamp first, size_t byte) const { return first + ((byte - begin) >> step); }
  bool overlaps(size_t byte, size_t size) const { return byte < end && byte + size > begin; }
};

// Most lines of a large array are only ever swept, and two runs say all about them in a twelfth of
// the room. A line gets cells at the first access that does not fit.
struct Line {
  Stamp first_write, first_read;
  Cell* cells;
  Run writes, reads;
  uint8_t cell_shift;  // a cell stands for 4, 2 or 1 bytes

  Stamp last_write(size_t byte) const;
};

struct PendingSpan {  // of a copy or a library's call that the host has not waited for
  Span span;
  bool writes;
  const char* name;
  Mark mark;
  CallStack where;
  bool replayed = false;  // a launch that was not run again, and left no stamps: see repeats.hpp
};

class Shadow {
 public:
  struct Window {  // bytes that need no closer look at their bounds or at other streams
    size_t begin = 0, end = 0;
    bool holds(size_t offset, size_t size) const {
      return offset >= begin && offset < end && size <= end - offset;
    }
  };

  void make_lines(size_t capacity);
  Line* lines() const { return lines_.get(); }
  void split(Line& line, size_t alignment);  // gives it cells that such accesses fill whole
  void forget_accesses();
  void forget_accesses(size_t offset, size_t bytes);
  static size_t cell_bytes_in_use();  // by all

  void mark_written(size_t offset, size_t size, size_t capacity, bool written = true);
  bool any_written(size_t offset, size_t size) const;
  bool all_written(size_t offset, size_t size) const;
  void clear_written(size_t bytes);
  uint64_t* written_bits() const { return written_.get(); }  // one word for each line, or null

  void close() { windows[0] = windows[1] = {}; }

  // Set up when a gang first touches the region.
  Stamp gang = 0;     // its first stamp
  Stamp floor = 0;    // all accesses before this are over
  Window windows[2];  // for reads, and for the rest
  bool may_use_runs = false;
  bool is_shared = false;

  Stamp last_use[2] = {};                 // the last gangs that read it, and that wrote it
  uint64_t digest = 0, digest_epoch = 0;  // of its contents: see repeats.cpp; 0 once they change
  uint64_t without_addresses = 0;  // the digest of contents that are known to hold no pointer
  bool fully_written = false;      // as far as we know: an unchecked kernel may have done it
  bool idle = false;               // the host may use it: all work on it is known to be over
  size_t filled_by_host = 0;       // bytes, from the start
  std::vector<PendingSpan> pending;

 private:
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };
  struct FreeCells {
    size_t count;
    void operator()(Cell* cells) const;
  };

  Cell* take_cells(size_t count);

  std::unique_ptr<Line[], Free> lines_;
  std::unique_ptr<uint64_t[], Free> written_;  // a bit for each byte
  std::vector<std::unique_ptr<Cell[], FreeCells>> chunks_;
  size_t taken_ = 0;  // of the last chunk
};

}  // namespace pop_emulator
