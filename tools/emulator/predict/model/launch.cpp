// The bound of the launch. The GPU hands out only so many blocks in a microsecond, and an SM takes
// some cycles to start each warp. What even an empty kernel costs comes on top of all bounds.
#include <algorithm>

#include "tools/emulator/predict/model/model.hpp"

namespace pop_emulator::profiler {

double launch_ms(const Placement& grid) {
  const auto& launch = grid.gpu.launch;
  const double handing_out = grid.blocks / launch.blocks_per_us / 1e3;
  const double starting =
      grid.ms_of_sm_cycles(grid.blocks * grid.warps_per_block * launch.cycles_per_warp);
  return std::max(handing_out, starting);
}

}  // namespace pop_emulator::profiler
