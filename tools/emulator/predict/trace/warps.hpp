// Threads run one after another here. This puts the 32 lanes of a warp back in step, and so finds
// how often the warp comes to each site, and what each of its requests to memory touches.
#pragma once

#include "tools/emulator/predict/trace/trace.hpp"

namespace pop_emulator::profiler {

constexpr int line_bytes = 128, sectors_per_line = 4;

struct LineUse {
  uint32_t line;
  uint8_t sectors;  // one bit for each
  uint8_t repeats;  // of an atomic: the most lanes on one address
};

struct WarpRequest {
  SiteId site;
  float weight;                // for how many requests it stands
  float skipped = 0;           // if a gap follows: the loop's dropped trips, for each that was kept
  uint32_t kept_from = 0;      // and then the first request of those
  uint32_t first_line, lines;  // in WarpTrace::lines
  uint16_t passes, conflicts;  // over the banks
  uint16_t fewest_sectors;
  uint8_t lanes;
  uint8_t repeats;  // of an atomic
  bool irregular;   // the lanes' addresses follow no pattern
};

struct WarpTrace {
  std::vector<double> visits, lane_visits;  // of each site
  std::vector<WarpRequest> requests;
  std::vector<LineUse> lines;
};

std::vector<WarpTrace> replay_warps(const Program& program, const GangTrace& gang);

}  // namespace pop_emulator::profiler
