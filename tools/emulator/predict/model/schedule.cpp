#include "tools/emulator/predict/model/schedule.hpp"

#include <algorithm>

namespace pop_emulator::profiler {
namespace {

constexpr size_t window = 32,
                 window_of_loads = 128;  // instructions: the compiler moves none further up
constexpr double branch_cycles = 10;     // in which the warp issues nothing
constexpr double under_load = 1.1;       // the file's latencies of memory are those of an idle GPU

constexpr double dram_spread = 16;  // trips differ, so the last of several comes that much later

// Work in the background, which is committed in groups.
struct Groups {
  double open = 0;
  std::vector<double> committed;

  void commit() { committed.push_back(open); }
  double all_but(size_t newest) const {
    return committed.size() > newest ? committed[committed.size() - 1 - newest] : 0;
  }
};

class Scheduler {
 public:
  Scheduler(const Path& path, const Program& program, const Placement& grid,
            const std::vector<Route>& routes, const std::vector<double>& company)
      : nodes_(path.nodes),
        sites_(program.sites),
        grid_(grid),
        gpu_(grid.gpu),
        routes_(routes),
        company_(company),
        ready_(nodes_.size()),
        owed_(sites_.size()) {
    result_.cycles.resize(nodes_.size());
    result_.locked.resize(sites_.size());
  }

  Schedule run() {
    for (NodeId id = 1; id < nodes_.size(); ++id) {
      const Node& node = nodes_[id];
      if (!node.live) continue;
      double start = 0;
      for (const NodeId input : node.inputs) start = std::max(start, ready_[input]);
      const double before = clock_;
      if (node.role != Role::alias)
        start = issue(node, std::max({start, floor_, ready_[node.guard]}));
      ready_[id] = finish(node, start);
      result_.cycles[id] = static_cast<float>(clock_ - before);
    }
    return std::move(result_);
  }

 private:
  enum { issue_slot = pipe_count, load_store_unit, tensor_core, unit_count };

  void occupy(int unit, double start, double cycles) {
    busy_[unit] = std::max(busy_[unit], start) + cycles;
    clock_ = std::max(clock_, busy_[unit]);
  }

  double issue(const Node& node, double start) {
    const size_t reach = node.is_data && node.role != Role::deed ? window : window_of_loads;
    if (clocks_.size() >= reach) start = std::max(start, clocks_[clocks_.size() - reach]);
    const double on_scheduler = std::max<double>(company_[node.site], schedulers);
    double instructions = 0;
    for (int pipe = 0; pipe < pipe_count; ++pipe) {
      const double count = node.recipe->instructions[pipe];
      if (count > 0)
        occupy(pipe, start, on_scheduler * pipe_cycles(static_cast<Pipe>(pipe), count, gpu_));
      instructions += count;
    }
    occupy(issue_slot, start, on_scheduler * pipe_cycles(other, instructions, gpu_));
    if (instructions > 0) clocks_.push_back(clock_);
    return start;
  }

  double stall_until(double time) { return floor_ = clock_ = std::max(clock_, time); }

  double finish(const Node& node, double start) {
    const auto& latency = gpu_.latency_cycles;
    const float* const count = node.recipe->instructions;
    if (node.role == Role::deed) return finish_deed(node, start);
    if (node.role == Role::turn) return stall_until(clock_ + branch_cycles);
    return start + node.recipe->depth * (count[fp64] > 0 ? latency.fp64 : latency.fp32) +
           std::min(count[special] + count[convert], 2.0f) * latency.special;
  }

  // Of a site's requests, so many in a hundred go to DRAM: we let every so-manieth do so.
  double trip_to_memory(SiteId site, double start) {
    const Route& route = routes_[site];
    Owed& owed = owed_[site];
    const auto is_due = [](double& sum, double share) {
      return (sum += share) >= 0.5 && (sum -= 1, true);
    };
    const bool from_dram = is_due(owed.dram, route.from_dram);
    const bool past_l1 = is_due(owed.past_l1, route.from_dram + route.from_l2);
    const auto& latency = gpu_.latency_cycles;
    if (!from_dram && !past_l1) return start + latency.l1;
    const double queueing = std::max(company_[site] * route.memory_cycles,
                                     from_dram && memory_free_ > start ? dram_spread : 1);
    memory_free_ = std::max(memory_free_, start) + queueing;
    return memory_free_ + under_load * (from_dram ? latency.dram : latency.l2);
  }

  double access(const Node& node, const Site& site, double start) {
    const double passes = routes_[node.site].sm_cycles;
    if (!site.is_bulk()) occupy(load_store_unit, start, company_[node.site] * passes);
    if (!site.is_global()) {
      const double done = start + gpu_.latency_cycles.shared + passes;
      return site.deed == Deed::float_atomic ? stall_until(done + gpu_.latency_cycles.shared)
                                             : done;
    }
    const double done =
        trip_to_memory(node.site, start + passes) + site.spins * gpu_.latency_cycles.l2;
    if (site.deed == Deed::copy_load) copies_.open = std::max(copies_.open, done);
    if (site.deed == Deed::compare_and_swap) lock_ = {node.address, node.site, start};
    if (site.writes() && site.deed != Deed::compare_and_swap && lock_.site &&
        lock_.address == node.address) {
      result_.locked[std::exchange(lock_.site, 0)] +=
          node.weight * (std::max(start, clock_) - lock_.since);
    }
    return site.is_bulk() || site.deed == Deed::copy_load ? start : done;
  }

  // A stage of a ring is filled again once the warp has gone on from it, to wait for the next.
  double await_mbarrier(uint32_t address, double filling) {
    if (!stages_.empty()) stages_.back().left_at = clock_;
    const auto stage =
        std::find_if(stages_.begin(), stages_.end(), [&](auto& s) { return s.address == address; });
    const double asked_at = stage == stages_.end() ? 0 : stage->left_at;
    if (stage != stages_.end()) stages_.erase(stage);
    stages_.push_back({address, 0});
    const auto& latency = gpu_.latency_cycles;
    return stall_until(std::max(clock_ + latency.shared, asked_at + latency.dram + filling));
  }

  double multiply_on_tensor_cores(const Node& node, const Site& site, double start) {
    Demand one{};
    (site.deed == Deed::mma ? one.mma_flops : one.wgmma_flops)[site.amount % 8] = site.amount >> 3;
    const double cycles = tensor_cycles(one, gpu_),
                 turns = std::max<double>(company_[node.site], schedulers);
    if (site.deed == Deed::mma) {
      occupy(tensor_core, start, turns * cycles);
      return start + std::max(gpu_.latency_cycles.mma, schedulers * cycles);
    }
    busy_[tensor_core] = std::max(busy_[tensor_core], std::max(start, clock_)) + turns * cycles;
    matmuls_.open = busy_[tensor_core] + 2 * gpu_.latency_cycles.mma;
    return start;
  }

  double finish_deed(const Node& node, double start) {
    const Site& site = sites_[node.site];
    const auto& latency = gpu_.latency_cycles;
    if (site.touches_memory()) return access(node, site, start);
    switch (site.deed) {
      case Deed::shuffle:
        occupy(load_store_unit, start, company_[node.site]);
        return start + latency.shuffle;
      case Deed::barrier:
        return stall_until(clock_ + latency.barrier +
                           latency.barrier_per_warp * grid_.warps_per_block);
      case Deed::cluster_barrier: return stall_until(clock_ + latency.l2);
      case Deed::grid_barrier: return stall_until(clock_ + 6 * latency.l2);
      case Deed::fence:
        return stall_until(clock_ + (site.amount ? 2 * latency.l2 : latency.shared));
      case Deed::commit_copies: return copies_.commit(), start;
      case Deed::commit_wgmma: return matmuls_.commit(), start;
      case Deed::await_copies: return stall_until(copies_.all_but(site.amount));
      case Deed::await_wgmma: return stall_until(matmuls_.all_but(site.amount));
      case Deed::await_mbarrier:
        return await_mbarrier(node.address, routes_[node.site].memory_cycles);
      case Deed::mma:
      case Deed::wgmma: return multiply_on_tensor_cores(node, site, start);
      default: return start + latency.fp32;
    }
  }

  struct Owed {
    double dram = 0, past_l1 = 0;
  };
  struct Stage {
    uint32_t address;
    double left_at;
  };
  struct Lock {
    uint32_t address;
    SiteId site;
    double since;
  };

  const std::vector<Node>& nodes_;
  const std::vector<Site>& sites_;
  const Placement& grid_;
  const GpuFigures& gpu_;
  const std::vector<Route>& routes_;
  const std::vector<double>& company_;

  double clock_ = 0;  // all instructions so far have been issued
  double floor_ = 0;  // no later one can start before this
  double busy_[unit_count] = {}, memory_free_ = 0;
  std::vector<double> ready_, clocks_;
  std::vector<Owed> owed_;
  Groups copies_, matmuls_;
  std::vector<Stage> stages_;
  Lock lock_{};
  Schedule result_;
};

}  // namespace

Schedule schedule(const Path& path, const Program& program, const Placement& grid,
                  const std::vector<Route>& routes, const std::vector<double>& company) {
  return Scheduler(path, program, grid, routes, company).run();
}

}  // namespace pop_emulator::profiler
