// The bound of shared memory. In one pass, each of its 32 banks serves one word of 4 bytes. Lanes
// that want different words of one bank need a pass each: a bank conflict. A shuffle takes one too.
#include <algorithm>

#include "tools/emulator/predict/model/model.hpp"

namespace pop_emulator::profiler {

double shared_cycles(const Demand& demand, const GpuFigures& gpu) {
  constexpr double bytes_of_a_pass = 32 * 4;
  return std::max(demand.shared_passes * bytes_of_a_pass / gpu.l1.shared_bytes_per_cycle,
                  demand.shared_requests / gpu.l1.shared_requests_per_cycle);
}

}  // namespace pop_emulator::profiler
