#include "tools/emulator/predict/model/model.hpp"

#include <algorithm>

#include "tools/emulator/predict/model/lines.hpp"

namespace pop_emulator::profiler {
namespace {

// The parts of a GPU work at the same time, so the slowest sets the pace. But they never overlap
// perfectly: two bounds that are equal give a time that is a quarter more than either.
constexpr double overlap = 3;

double combined(std::initializer_list<double> times) {
  double sum = 0;
  for (const double time : times) sum += std::pow(time, overlap);
  return std::pow(sum, 1 / overlap);
}

double& of(Bounds& bounds, Bound bound) { return bounds[static_cast<int>(bound)]; }

Bounds throughput_bounds(const Demand& demand, const HottestLine& hottest, const Placement& grid) {
  Bounds ms{};
  of(ms, Bound::dram) = dram_ms(demand, grid);
  of(ms, Bound::l2) = l2_ms(demand, grid);
  of(ms, Bound::l1) = grid.ms_of_sm_cycles(l1_cycles(demand, grid.gpu));
  of(ms, Bound::shared) = grid.ms_of_sm_cycles(shared_cycles(demand, grid.gpu));
  of(ms, Bound::atomics) = atomics_ms(demand, hottest, grid);
  of(ms, Bound::arithmetic) = grid.ms_of_sm_cycles(arithmetic_cycles(demand, grid.gpu));
  of(ms, Bound::tensor) = grid.ms_of_sm_cycles(tensor_cycles(demand, grid.gpu));
  return ms;
}

// L1 and shared memory are one piece of hardware, so their times add up. The larger gets the blame.
void join_l1_and_shared(Bounds& ms) {
  double &l1 = of(ms, Bound::l1), &shared = of(ms, Bound::shared);
  (l1 > shared ? l1 : shared) = l1 + shared;
}

// The rates of DRAM were measured through L2, so the two are not combined again.
double throughput_ms(Bounds ms) {
  return combined({std::max(of(ms, Bound::dram), of(ms, Bound::l2)),
                   std::max(of(ms, Bound::l1), of(ms, Bound::shared)), of(ms, Bound::atomics),
                   of(ms, Bound::arithmetic), of(ms, Bound::tensor)});
}

// While one block waits, the others on its SM work. With no others, nothing overlaps.
double running_ms(double throughput, double latency, double launch, const Placement& grid) {
  const double own_part = throughput / grid.blocks_at_once();
  const double waiting =
      std::pow(std::max(latency, own_part), overlap) - std::pow(own_part, overlap);
  return std::max(combined({throughput, std::pow(waiting, 1 / overlap)}), launch);
}

void add_memory_demand(const Sample& sample, const Placement& grid, std::vector<Route>& routes,
                       std::vector<Place>& places) {
  const std::vector<Demand> demands = memory_demand(sample, grid, routes);
  for (SiteId site = 0; site < demands.size(); ++site) {
    const Demand& demand = demands[site];
    if (sample.traffic[site].all.requests == 0) continue;
    places.push_back({sample.program.sites[site].pc, site, demand});
    Route& route = routes[site];
    const double requests = sample.traffic[site].all.requests * route.kept;
    if (requests == 0) continue;
    route.sm_cycles = (l1_cycles(demand, grid.gpu) + shared_cycles(demand, grid.gpu) +
                       demand.shared_atomic_cycles) /
                      requests;
    route.memory_cycles =
        std::max(dram_ms(demand, grid), l2_ms(demand, grid)) / grid.ms_of_sm_cycles(requests);
  }
}

// All that TMA brings to a block arrives during the waits of any one of its warps at mbarriers. So
// a warp that waits more often waits for less each time.
void share_bulk_loads(const Sample& sample, const Placement& grid, std::vector<Route>& routes) {
  const std::vector<Site>& sites = sample.program.sites;
  double cycles = 0;  // of one block
  std::vector<SiteId> awaits;
  for (SiteId id = 0; id < sites.size(); ++id) {
    if (sites[id].deed == Deed::await_mbarrier) awaits.push_back(id);
    if (sites[id].deed != Deed::bulk_load) continue;
    cycles += routes[id].memory_cycles * sample.visits[id] / grid.blocks;
  }

  std::vector<double> of_their_warps(sites.size());  // all waits, summed over a site's visits
  for (const SampledBlock& block : sample.blocks) {
    for (const std::vector<double>& visits : block.visits) {
      double waits = 0;
      for (const SiteId id : awaits) waits += visits[id];
      for (const SiteId id : awaits) of_their_warps[id] += block.stands_for * visits[id] * waits;
    }
  }
  for (const SiteId id : awaits) {
    if (of_their_warps[id] > 0)
      routes[id].memory_cycles = cycles * sample.visits[id] / of_their_warps[id];
  }
}

double peak_tflops(const Demand& demand, const GpuFigures& gpu) {
  const double cycles = tensor_cycles(demand, gpu);
  if (cycles > 0) return traffic_of(demand).tensor_flops / cycles * gpu.sms * gpu.clock_ghz / 1e3;
  const double* const count = demand.instructions;
  const auto& lanes = gpu.lanes_per_cycle;
  const double fmas = count[fp64] > count[fp32]   ? lanes.fp64
                      : count[fp16] > count[fp32] ? 2 * lanes.fp16x2
                                                  : lanes.fp32;
  return 2 * fmas * gpu.sms * gpu.clock_ghz / 1e3;
}

}  // namespace

Prediction predict_launch(const Sample& sample, const Launch& launch, const Resources& resources,
                          const GpuFigures& gpu, bool moves_on, bool by_line) {
  const auto threads = static_cast<int>(volume(launch.block));
  Placement grid{gpu, static_cast<double>(volume(launch.grid)), std::ceil(threads / 32.0),
                 occupancy_of(gpu, threads, launch.shared_bytes, resources), moves_on};
  grid.occupancy.waves = grid.blocks / gpu.sms / std::max(grid.occupancy.blocks_per_sm, 1);
  grid.occupancy.achieved = grid.occupancy.theoretical * std::min(grid.occupancy.waves, 1.0);

  std::vector<Route> routes(sample.visits.size());
  std::vector<Place> places = places_of(sample, routes);
  add_memory_demand(sample, grid, routes, places);
  share_bulk_loads(sample, grid, routes);
  const Latency latency = latency_of(sample, grid, routes, places);
  Demand demand{};
  for (const Place& place : places) demand.add(place.demand);

  Bounds ms = throughput_bounds(demand, sample.hottest, grid);
  join_l1_and_shared(ms);
  of(ms, Bound::atomics) = std::max(of(ms, Bound::atomics), latency.locked_ms);
  const double throughput = throughput_ms(ms);
  const double running = running_ms(throughput, latency.in_block_ms, launch_ms(grid), grid);
  const double overhead = gpu.launch.alone_us / 1e3;
  of(ms, Bound::latency) = latency.alone_ms;
  of(ms, Bound::launch) = overhead + launch_ms(grid);

  KernelProfile kernel;
  static_cast<Traffic&>(kernel) = traffic_of(demand);
  kernel.ms = overhead + running;
  kernel.bound_ms = ms;
  kernel.bound = static_cast<Bound>(std::max_element(ms.begin(), ms.end()) - ms.begin());
  kernel.busiest_pipe = busiest_pipe(demand, gpu);
  kernel.active_lanes = demand.active_lanes / std::max(demand.all_instructions(), 1.0);
  kernel.peak_tflops = peak_tflops(demand, gpu);
  kernel.occupancy = grid.occupancy;
  kernel.advice = advice_for(kernel, demand, gpu);
  if (by_line) {
    Bounds weights;
    for (int n = 0; n < bound_count; ++n) weights[n] = std::pow(ms[n] / kernel.ms, overlap);
    kernel.lines = cost_by_line(sample.program, places, weights, [&](const Demand& part) {
      Bounds own = throughput_bounds(part, {}, grid);
      of(own, Bound::latency) = part.waiting_cycles;
      return own;
    });
  }
  const double share_of_sms = std::min(grid.blocks / gpu.sms, 1.0);
  return {kernel, running,
          std::max(throughput * share_of_sms, running * std::min(grid.occupancy.waves, 1.0))};
}

}  // namespace pop_emulator::profiler
