// The bound of atomics. Those on one address go one after the other. In global memory, L2 carries
// them out, and each of its slices takes one sector at a time.
#include <algorithm>

#include "tools/emulator/predict/model/model.hpp"

namespace pop_emulator::profiler {

// Shared memory has no instruction that adds floats, so lanes try again until they have won.
double shared_atomic_cycles(const Site& site, const SiteTraffic& traffic, const GpuFigures& gpu) {
  const auto& lanes = gpu.shared_atomics_per_cycle;
  const bool on_floats = site.deed == Deed::float_atomic;
  const double apart = traffic.passes * warpSize / (on_floats ? lanes.floats : lanes.integer);
  const double queued = traffic.repeats - traffic.all.requests;
  if (!on_floats) return std::max(apart, traffic.repeats / lanes.integer_same_address);

  // A lane that loses to another warp tries again too, and that is likelier the longer the queue.
  const double crowding = traffic.repeats / traffic.all.requests / warpSize;
  return apart + queued * std::max(crowding / lanes.float_same_address, warpSize / lanes.floats);
}

double atomics_ms(const Demand& demand, const HottestLine& hottest, const Placement& grid) {
  const auto& lanes = grid.gpu.global_atomics_per_ns;
  constexpr double lanes_in_a_sector = sector / 4;
  const double spread_ns = std::max(demand.atomic_sectors * lanes_in_a_sector / lanes.coalesced,
                                    demand.atomic_lines / lanes.scattered);
  const double hottest_ns =
      hottest.sectors * lanes_in_a_sector / lanes.same_line + hottest.repeats / lanes.same_address;
  return std::max(std::max(spread_ns, hottest_ns) * 1e-6,
                  grid.ms_of_sm_cycles(demand.shared_atomic_cycles));
}

}  // namespace pop_emulator::profiler
