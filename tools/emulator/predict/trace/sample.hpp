// Traces some blocks of a launch, and scales what they did to the whole grid.
#pragma once

#include "tools/emulator/predict/code/path.hpp"
#include "tools/emulator/predict/trace/reuse.hpp"

namespace pop_emulator::profiler {

struct SampledBlock {
  double stands_for = 1;                    // blocks of the grid
  std::vector<std::vector<double>> visits;  // by each warp, of each site
};

struct HottestLine {   // the 512 bytes of global memory with the most atomics of the grid
  double repeats = 0;  // atomics that queue behind another on the same address
  double sectors = 0;  // that atomic requests touch in it
};

struct Sample {
  Program program;
  std::vector<Path> paths;     // of a few threads, which have been to all sites between them
  std::vector<int> best_path;  // of each site: the one that has been there most, or -1
  std::vector<SampledBlock> blocks;

  // By site, over the whole grid.
  std::vector<double> visits, lane_visits;
  std::vector<SiteTraffic> traffic;
  HottestLine hottest;

  int64_t steps = 0;
  bool complete = true;  // the launch has run whole, so its results are right
  bool cut_short = false;
  GangTrace failed;  // without its lanes; if its error is set, the launch went no further
};

// is_invalid tells whether an earlier launch that was only sampled should have written an array.
Sample sample_launch(const Launch& launch, int64_t effort, const IsInvalid& is_invalid);

}  // namespace pop_emulator::profiler
