// When does each instruction of one warp start? As soon as its inputs are there: the compiler moves
// loads up, and the warp goes on until it needs their values.
#pragma once

#include "tools/emulator/predict/model/model.hpp"

namespace pop_emulator::profiler {

struct Schedule {
  std::vector<float> cycles;   // by node: how far it moved the warp's clock on
  std::vector<double> locked;  // by site: cycles from its compare-and-swap to the release
};

// `company` is, for each site, the number of warps that go through it together and take turns.
Schedule schedule(const Path& path, const Program& program, const Placement& grid,
                  const std::vector<Route>& routes, const std::vector<double>& company);

}  // namespace pop_emulator::profiler
