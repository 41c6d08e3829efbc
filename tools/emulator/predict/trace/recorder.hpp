// Runs one block, or one cluster, and records what its threads do.
//
// Of a long loop it keeps the first trips, and counts the rest. If even running them takes too
// long, it stops the block there. A few threads of each kind of warp then go on alone, as scouts.
#pragma once

#include "tools/emulator/predict/trace/trace.hpp"

namespace pop_emulator::profiler {

struct Recording {
  int64_t effort;    // in steps of single threads
  bool cooperative;  // the launch is, though its blocks are traced one by one
  bool in_a_hurry;   // only the number of visits is wanted, so the scouts start early
};

GangTrace record(Program& program, const Launch& launch, uint64_t gang, const Recording& recording);

}  // namespace pop_emulator::profiler
