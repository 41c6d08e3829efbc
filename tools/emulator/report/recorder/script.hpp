// One block of a tape as a GPU would run it: each warp is a list of steps, and a step is what some
// of its lanes do together.
#pragma once

#include <cuda_emulator.h>

#include <map>

#include "tools/emulator/report/recorder/tape.hpp"

namespace pop_emulator::recorder {

struct WarpStep {
  Deed deed;  // of its first lane
  unsigned lanes;
  int place;                         // in Script::places
  std::vector<uintptr_t> addresses;  // one for each of those lanes, unless it is in bulk
};

struct WarpScript {
  std::vector<WarpStep> steps;
  const char* end;  // "ended"; "cut" if the recording is over first; "stopped" if the kernel is
};

struct Script {
  Script(const Tape& tape, int slot);

  std::vector<WarpScript> warps;
  std::vector<std::vector<SourceLine>> places;  // a line, and the calls that led to it
  std::vector<int> step_of_deed;                // within its warp; -1 if it has none
};

// The script as one line of JSON: see report/page/playback.js.
std::string as_json(const Script& script, const Tape& tape, int slot, int id);

}  // namespace pop_emulator::recorder
