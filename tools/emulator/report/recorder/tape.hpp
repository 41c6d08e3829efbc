// All that the threads of one gang did, in the order in which the emulator ran them.
#pragma once

#include <string>
#include <vector>

#include "tools/emulator/checker/watch.hpp"

namespace pop_emulator::recorder {

struct Deed {
  enum Kind : uint8_t { read, write, atomic, step, passes, call, barrier, signal, wait, fault };

  // An access has its address and size here. A step has the stack's depth and the place from which
  // its function was called. A call has its name, and a barrier, signal or wait has its object and
  // phase.
  uintptr_t value;
  int32_t detail;

  ShortPc pc;
  uint32_t time;    // the low bits, as in an access's stamp
  uint16_t thread;  // its number in the gang
  uint8_t array;    // of an access: in Tape::arrays
  Kind kind : 7;
  bool in_bulk : 1;  // the access is of no lane, as a row of a TMA copy is

  bool is_access() const { return kind <= atomic; }
};

struct Array : ArrayView {
  Space space;
  size_t bytes;  // from its beginning to the end of its allocation
};

struct Tape {
  static constexpr size_t most_deeds = 2 << 20, most_arrays = 255;

  struct Track {  // of one thread
    size_t deeds = 0;
    bool cut = false, ended = false;
  };

  int64_t launch;  // counted from 1
  const PastLaunch* past;
  uint64_t gang;
  Time start;
  std::vector<Track> tracks;
  std::vector<Deed> deeds = {};
  std::vector<Array> arrays = {};
  bool is_excerpt = false;  // it has one deed, whose own tape was cut or is gone
};

}  // namespace pop_emulator::recorder
