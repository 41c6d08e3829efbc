// Shares a kernel's time out among the lines of its source.
#pragma once

#include "tools/emulator/predict/model/model.hpp"

namespace pop_emulator::profiler {

using Bounds = std::array<double, bound_count>;

Traffic traffic_of(const Demand& demand);

// Each bound has its weight in the time. A line gets the part of that which it asks of the bound.
std::vector<LineCost> cost_by_line(const Program& program, const std::vector<Place>& places,
                                   const Bounds& weights,
                                   const std::function<Bounds(const Demand&)>& bounds_of);

}  // namespace pop_emulator::profiler
