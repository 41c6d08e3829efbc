// Runs one block, or one cluster, and records what its threads do.
//
// Of a long loop it keeps the first trips, and counts the rest. If even running them takes too
// long, it stops the block there. A few threads of each kind of warp then go on alone, as scouts.
#pragma once

#include "tools/emulator/predict/trace/trace.hpp"

namespace pop_emulator::profiler {

// `effort` is in steps of single threads.
GangTrace record(Program& program, const Launch& launch, uint64_t gang, int64_t effort,
                 bool cooperative);

}  // namespace pop_emulator::profiler
