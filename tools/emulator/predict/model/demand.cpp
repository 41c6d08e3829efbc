// The paths tell what one visit of each site costs, and the sample how many visits there are.
#include <algorithm>
#include <numeric>

#include "tools/emulator/predict/model/model.hpp"

namespace pop_emulator::profiler {

void Demand::add(const Demand& more, double times) {
  double ours[sizeof(Demand) / sizeof(double)], theirs[std::size(ours)];
  memcpy(ours, this, sizeof ours);
  memcpy(theirs, &more, sizeof theirs);
  for (size_t n = 0; n < std::size(ours); ++n) ours[n] += times * theirs[n];
  memcpy(this, ours, sizeof ours);
}

double Demand::all_instructions() const {
  return std::accumulate(instructions, instructions + pipe_count, 0.0);
}

std::vector<Place> places_of(const Sample& sample, std::vector<Route>& routes) {
  std::vector<Place> places;
  Table ids;
  for (const Path& path : sample.paths) {
    for (const Node& node : path.nodes) {
      if (!node.live || !node.site || sample.best_path[node.site] != &path - sample.paths.data())
        continue;
      uint32_t& id = ids[hash_of(number_of(node.pc), node.site)];
      if (!id) {
        places.push_back({node.pc, node.site, {}});
        id = static_cast<uint32_t>(places.size());
      }
      Demand& demand = places[id - 1].demand;
      const double share = node.weight / path.visits[node.site];
      const double warps = share * sample.visits[node.site],
                   lanes = share * sample.lane_visits[node.site];
      for (int pipe = 0; pipe < pipe_count; ++pipe) {
        demand.instructions[pipe] += warps * node.recipe->instructions[pipe];
        demand.active_lanes += lanes * node.recipe->instructions[pipe];
      }
      demand.flops += lanes * node.recipe->flops;
      if (node.recipe == &recipes::local_access)
        demand.l1_passes += warps * (node.from_memory ? 4 : 1);
      if (node.role != Role::deed) continue;

      const Site& site = sample.program.sites[node.site];
      routes[node.site].kept += share;
      const auto flops = static_cast<double>(site.amount >> 3);  // see tensor_work()
      if (site.deed == Deed::mma) demand.mma_flops[site.amount % 8] += warps * flops;
      if (site.deed == Deed::wgmma) demand.wgmma_flops[site.amount % 8] += warps * flops;
      if (site.deed == Deed::wgmma_operands)
        demand.shared_passes += warps * site.amount / line_bytes;
      if (site.deed == Deed::shuffle) demand.shared_passes += warps;
    }
  }
  return places;
}

}  // namespace pop_emulator::profiler
