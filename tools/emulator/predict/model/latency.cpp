// The latency bound. A warp takes a certain time even if it has the GPU to itself, because each
// instruction waits for those whose results it needs. A block lasts as long as its slowest warp,
// and an SM gets through its blocks in waves, of as many as it holds at once.
#include <algorithm>
#include <numeric>

#include "tools/emulator/predict/model/schedule.hpp"

namespace pop_emulator::profiler {
namespace {

constexpr double cycles_between_blocks = 300;  // from the end of one to the start of the next

struct Timing {
  std::vector<Schedule> schedules;  // of each path
  std::vector<double> cycles;       // of one visit of each site
  std::vector<double> locked;       // likewise
};

Timing time_sites(const Sample& sample, const Placement& grid, const std::vector<Route>& routes,
                  const std::vector<double>& company) {
  Timing timing{{}, std::vector<double>(company.size()), std::vector<double>(company.size())};
  for (const Path& path : sample.paths) {
    const auto number = static_cast<int>(timing.schedules.size());
    const Schedule& made =
        timing.schedules.emplace_back(schedule(path, sample.program, grid, routes, company));
    for (NodeId id = 0; id < path.nodes.size(); ++id) {
      const SiteId site = path.nodes[id].site;
      if (!site || sample.best_path[site] != number) continue;
      timing.cycles[site] += made.cycles[id] * path.nodes[id].weight / path.visits[site];
      timing.locked[site] = made.locked[site] / path.visits[site];
    }
  }
  return timing;
}

// How many warps of a block come to each site, as often as the one that comes most?
std::vector<double> company_at_sites(const Sample& sample) {
  std::vector<double> company(sample.visits.size(), 1);
  for (SiteId site = 0; site < company.size(); ++site) {
    double most = 0;
    for (const SampledBlock& block : sample.blocks) {
      double of_block = 0;
      for (const std::vector<double>& visits : block.visits)
        of_block = std::max(of_block, visits[site]);
      most += block.stands_for * of_block;
    }
    if (most > 0) company[site] = sample.visits[site] / most;
  }
  return company;
}

double ms_of_waves(const Sample& sample, const Placement& grid, const std::vector<double>& cycles) {
  double mean = 0, longest = 0;
  for (const SampledBlock& block : sample.blocks) {
    double slowest = 0;
    for (const std::vector<double>& visits : block.visits) {
      slowest =
          std::max(slowest, std::inner_product(visits.begin(), visits.end(), cycles.begin(), 0.0));
    }
    mean += slowest * block.stands_for / grid.blocks;
    longest = std::max(longest, slowest);
  }
  const double waves = std::ceil(grid.blocks_on_busiest_sm() / grid.blocks_at_once());
  return grid.ms_of_cycles(std::max(longest, waves * mean + (waves - 1) * cycles_between_blocks));
}

void share_out_waiting(const Sample& sample, const Timing& timing, std::vector<Place>& places) {
  Table ids;
  for (uint32_t n = 0; n < places.size(); ++n)
    ids[hash_of(number_of(places[n].pc), places[n].site)] = n + 1;
  for (size_t number = 0; number < sample.paths.size(); ++number) {
    const Path& path = sample.paths[number];
    for (NodeId id = 0; id < path.nodes.size(); ++id) {
      const Node& node = path.nodes[id];
      const double cycles = timing.schedules[number].cycles[id];
      if (cycles == 0 || !node.site || sample.best_path[node.site] != static_cast<int>(number))
        continue;
      const double visits = node.weight / path.visits[node.site] * sample.visits[node.site];
      places[ids[hash_of(number_of(node.pc), node.site)] - 1].demand.waiting_cycles +=
          cycles * visits;
    }
  }
}

}  // namespace

Latency latency_of(const Sample& sample, const Placement& grid, const std::vector<Route>& routes,
                   std::vector<Place>& places) {
  const Timing alone = time_sites(sample, grid, routes, std::vector<double>(routes.size(), 1));
  const Timing in_block = time_sites(sample, grid, routes, company_at_sites(sample));
  share_out_waiting(sample, alone, places);

  double locked = 0;
  for (SiteId id = 0; id < routes.size(); ++id) {
    const Site& site = sample.program.sites[id];
    if (alone.locked[id] == 0) continue;
    const double locks = static_cast<double>(site.highest - site.lowest) / site.amount;
    locked += alone.locked[id] * sample.lane_visits[id] / locks;
  }
  return {ms_of_waves(sample, grid, alone.cycles), ms_of_waves(sample, grid, in_block.cycles),
          grid.ms_of_cycles(locked)};
}

}  // namespace pop_emulator::profiler
