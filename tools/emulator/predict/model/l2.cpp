// The L2 bound. All stores go there, and the loads that L1 misses. It has a rate for sectors, and
// one for requests, each of which asks for up to four sectors of one line.
#include <algorithm>

#include "tools/emulator/predict/model/model.hpp"

namespace pop_emulator::profiler {

double l2_ms(const Demand& demand, const Placement& grid) {
  const GpuFigures::L2& l2 = grid.gpu.l2;
  const Demand::Flow &reads = demand.l2_reads, &writes = demand.l2_writes;

  // One answer can serve several SMs that ask for the same line.
  const double share = 1 - 0.35 * demand.l2_common_sectors / std::max(reads.sectors, 1.0);
  const double reading = share * std::max(ms_to_move(reads.sectors * sector, l2.read_gb_s),
                                          ms_to_move(reads.lines * sector, l2.scattered_read_gb_s));
  const double writing = std::max(ms_to_move(writes.sectors * sector, l2.write_gb_s),
                                  ms_to_move(writes.lines * sector, l2.scattered_write_gb_s));

  // A small grid cannot use all of that, because each SM's own link is narrow.
  const double link_cycles =
      (reads.sectors + 2 * writes.sectors) * sector / l2.one_sm_bytes_per_cycle;
  return std::max(reading + writing, grid.ms_of_sm_cycles(link_cycles));
}

}  // namespace pop_emulator::profiler
