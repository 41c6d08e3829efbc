// The L1 bound. Every request to global memory goes through an SM's L1, hit or miss, in passes of
// one cycle. A coalesced request takes one pass, and one that is spread out takes up to 32.
#include <algorithm>

#include "tools/emulator/predict/model/model.hpp"

namespace pop_emulator::profiler {

double l1_cycles(const Demand& demand, const GpuFigures& gpu) {
  const double filling = demand.l2_reads.sectors * sector / gpu.l1.bytes_per_cycle;
  return std::max(demand.requests / gpu.l1.requests_per_cycle,
                  demand.l1_passes / gpu.l1.lines_per_cycle) +
         filling / 2;
}

}  // namespace pop_emulator::profiler
