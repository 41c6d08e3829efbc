// What a block's requests ask of the memory system, whatever the GPU. Whether a cache still has a
// line depends on its reuse distance: how many other lines the block has touched since.
#pragma once

#include <cmath>

#include "tools/emulator/predict/trace/warps.hpp"

namespace pop_emulator::profiler {

struct Amounts {
  double sectors = 0, lines = 0;
  double lone_sectors = 0;  // without the other half of their 64 bytes
  double requests = 0;      // whose slowest line is such a one

  void add(const Amounts& more, double times) {
    sectors += times * more.sectors;
    lines += times * more.lines;
    lone_sectors += times * more.lone_sectors;
    requests += times * more.requests;
  }
};

struct SiteTraffic {
  static constexpr int distances = 40;
  static double bytes_at(int distance) { return line_bytes * std::exp2(distance / 2.0 + 0.25); }

  Amounts all, first;  // first: the block had not read those sectors before, or not written them
  Amounts again[distances];
  Amounts merged;  // stores that catch up with the same warp's last one, before it has left L1
  double lanes = 0, passes = 0, conflicts = 0, fewest_sectors = 0, repeats = 0, irregular = 0;

  void add(const SiteTraffic& more, double times);
};

// By site. The warps take turns, a request each.
std::vector<SiteTraffic> traffic_of(const Program& program, const std::vector<WarpTrace>& warps);

}  // namespace pop_emulator::profiler
