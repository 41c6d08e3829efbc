// The DRAM bound: bytes over bandwidth. DRAM moves 64 bytes at a time, so a sector that is alone in
// its 64 costs as much as two, and more if it is written: the rest must be read first.
#include <algorithm>

#include "tools/emulator/predict/model/model.hpp"

namespace pop_emulator::profiler {

double dram_ms(const Demand& demand, const Placement& grid) {
  const GpuFigures::Dram& dram = grid.gpu.dram;
  const Demand::Flow &reads = demand.dram_reads, &writes = demand.dram_writes;
  const double read = (reads.sectors - reads.lone_sectors) * sector;
  const double written = (writes.sectors - writes.lone_sectors) * sector;

  // The bus has to turn round between reads and writes, so a copy is slower than either alone.
  const double copied = std::min(read, written);
  return ms_to_move(2 * copied, dram.copy_gb_s) + ms_to_move(read - copied, dram.read_gb_s) +
         ms_to_move(written - copied, dram.write_gb_s) +
         ms_to_move(reads.lone_sectors * sector, dram.scattered_read_gb_s) +
         ms_to_move(writes.lone_sectors * sector, dram.scattered_write_gb_s);
}

}  // namespace pop_emulator::profiler
