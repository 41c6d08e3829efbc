// Which requests does L1 serve, which L2, and which go on to DRAM?
//
// What a block touches again is still in a cache if little else has gone through it since. What it
// touches first comes from L2, and from DRAM once for all blocks. Times are those of a launch that
// is repeated, so arrays that fit in L2 are taken to be there already. But launches that
// go through larger arrays piece by piece, as through the layers of a model, find nothing there.
#include <algorithm>

#include "tools/emulator/predict/model/model.hpp"

namespace pop_emulator::profiler {
namespace {

// The share of lines that are still there after so many bytes. Caches are not perfectly orderly.
double survivors(double bytes, double sure_up_to, double gone_from) {
  return std::clamp((gone_from - bytes) / (gone_from - sure_up_to), 0.0, 1.0);
}

// Sites whose addresses overlap use the same array.
struct Array {
  uint64_t begin, end;
  double reads = 0, writes = 0;  // sectors that blocks touch first
  double irregular = 0;          // of those, the ones at addresses that follow no pattern

  double sectors() const { return std::ceil(static_cast<double>(end - begin) / sector); }

  // Of so many first touches, those that are the first of any block. Random ones often collide.
  double distinct(double touches) const {
    const double by_chance = sectors() * -std::expm1(-touches / sectors());
    return is_random() ? by_chance : std::min(touches, sectors());
  }
  bool is_random() const { return irregular > (reads + writes) / 2; }
};

class Caches {
 public:
  Caches(const Sample& sample, const Placement& grid) : sample_(sample), grid_(grid) {
    find_arrays();
    double touched = 0, distinct = 0;
    for (const Array& array : arrays_) {
      touched += std::max(array.reads, array.writes);
      distinct += array.distinct(std::max(array.reads, array.writes));
    }
    left_in_l2_ = in_l2_after(distinct * sector);
    const double blocks_at_once = std::min(grid.blocks, grid.blocks_at_once() * grid.gpu.sms);
    blocks_in_l2_ = std::max(1.0, blocks_at_once * distinct / std::max(touched, 1.0));
  }

  void route(const Site& site, const SiteTraffic& traffic, Demand& demand, Route& route) const {
    const Array& array = *std::find_if(arrays_.begin(), arrays_.end(),
                                       [&](const Array& a) { return site.lowest < a.end; });
    const bool uses_l1 =
        (site.deed == Deed::load || site.deed == Deed::copy_load) && !site.skips_l1;
    Amounts to_l2, to_dram;
    const double first_from_l2 = uses_l1 ? 1 - left_in_l1(array) : 1;
    to_l2.add(traffic.first, first_from_l2);
    to_dram.add(traffic.first, std::min(first_from_l2, first_from_dram(array, site)));
    for (int distance = 0; distance < SiteTraffic::distances; ++distance) {
      const double bytes = SiteTraffic::bytes_at(distance);
      const double missed = uses_l1 ? 1 - in_l1_after(bytes * grid_.blocks_at_once()) : 1;
      to_l2.add(traffic.again[distance], route.kept * missed);
      to_dram.add(traffic.again[distance],
                  route.kept * missed * (1 - in_l2_after(bytes * blocks_in_l2_)));
    }
    if (!uses_l1) to_l2 = traffic.all;
    to_l2.add(traffic.merged, -1);

    // Where neighbouring blocks touch the other halves, no sector is alone.
    const double density = (site.writes() ? array.writes : array.reads) / array.sectors();
    const double lone = std::max(to_dram.lone_sectors, 0.0) *
                        (array.is_random() ? 1 : std::clamp(2 - 2 * density, 0.0, 1.0));
    if (!site.is_atomic())
      (site.writes() ? demand.l2_writes : demand.l2_reads) = {to_l2.sectors, to_l2.lines, 0};
    (site.writes() ? demand.dram_writes : demand.dram_reads) = {to_dram.sectors, to_dram.lines,
                                                                lone};
    if (site.is_atomic()) demand.dram_reads = {to_dram.sectors, to_dram.lines, 0};

    if (!site.writes() && !array.is_random() && array.sectors() < array.reads) {
      demand.l2_common_sectors =
          first_from_l2 * traffic.first.sectors * (1 - array.sectors() / array.reads);
    }

    // In an orderly walk, a lone sector costs its 64 bytes and no more.
    if (!site.writes() && !array.is_random())
      demand.dram_reads = {to_dram.sectors + lone, to_dram.lines, 0};

    const double requests = std::max(traffic.all.requests * route.kept, 1e-9);
    route.from_dram = std::min(to_dram.requests / requests, 1.0);
    route.from_l2 = std::min(to_l2.requests / requests, 1.0) - route.from_dram;
  }

 private:
  void find_arrays() {
    std::vector<Array> parts;
    for (SiteId id = 0; id < sample_.traffic.size(); ++id) {
      const Site& site = sample_.program.sites[id];
      const SiteTraffic& traffic = sample_.traffic[id];
      if (!site.is_global() || traffic.all.requests == 0) continue;
      const double sectors = traffic.first.sectors;
      const double irregular =
          site.address_from_memory && traffic.all.lines > 4 * traffic.all.requests
              ? 1
              : traffic.irregular / traffic.all.requests;
      parts.push_back({site.lowest, site.highest, site.writes() ? 0 : sectors,
                       site.writes() ? sectors : 0, irregular * sectors});
    }
    std::sort(parts.begin(), parts.end(), [](auto& a, auto& b) { return a.begin < b.begin; });
    for (const Array& part : parts) {
      if (arrays_.empty() || part.begin >= arrays_.back().end)
        arrays_.push_back({part.begin, part.end});
      Array& array = arrays_.back();
      array = {array.begin, std::max(array.end, part.end), array.reads + part.reads,
               array.writes + part.writes, array.irregular + part.irregular};
    }
  }

  double in_l1_after(double bytes) const {
    return survivors(bytes, 0.7 * grid_.l1_bytes(), 1.4 * grid_.l1_bytes());
  }
  double in_l2_after(double bytes) const {
    return survivors(bytes, grid_.gpu.l2.resident_bytes, 1.05 * grid_.gpu.l2.bytes);
  }

  // The share of first touches that an earlier block on the same SM has left in L1.
  double left_in_l1(const Array& array) const {
    const double fits = grid_.l1_bytes() / (array.sectors() * sector);
    if (array.writes > 0 || (fits < 1 && !array.is_random())) return 0;
    const double sms = std::min(grid_.gpu.sms, grid_.blocks), each = array.reads / sms;
    return std::min(fits, 1 - array.distinct(each) / std::max(each, 1.0));
  }

  // Blocks that share data in an orderly way run at about the same time, so only the first goes
  // to DRAM. Random accesses find in L2 the share of the array that fits.
  double first_from_dram(const Array& array, const Site& site) const {
    const double touches = site.writes() ? array.writes : array.reads;
    const bool is_cold = grid_.moves_on && 2 * (array.end - array.begin) < site.region->bytes;
    if (touches == 0) return 0;
    const double firsts = array.distinct(touches) / touches;
    const double fits = std::min(grid_.gpu.l2.resident_bytes / 2 / (array.sectors() * sector), 1.0);
    return (is_cold ? 1 : 1 - left_in_l2_) *
           (array.is_random() ? std::max(firsts * (fits == 1), 1 - fits) : firsts);
  }

  const Sample& sample_;
  const Placement& grid_;
  std::vector<Array> arrays_;
  double left_in_l2_;    // by the launch before
  double blocks_in_l2_;  // that fill it at once, each with lines of its own
};

}  // namespace

std::vector<Demand> memory_demand(const Sample& sample, const Placement& grid,
                                  std::vector<Route>& routes) {
  const Caches caches(sample, grid);
  std::vector<Demand> demands(sample.traffic.size());
  for (SiteId id = 0; id < demands.size(); ++id) {
    const Site& site = sample.program.sites[id];
    const SiteTraffic& traffic = sample.traffic[id];
    if (traffic.all.requests == 0) continue;
    Demand& demand = demands[id];
    const double kept = routes[id].kept;
    if (site.is_atomic()) demand.atomic_lanes = traffic.lanes;
    if (site.is_global()) {
      caches.route(site, traffic, demand, routes[id]);
      demand.requests = kept * traffic.all.requests;
      demand.lanes = kept * traffic.lanes;
      demand.sectors = kept * traffic.all.sectors;
      demand.fewest_sectors = kept * traffic.fewest_sectors;
      if (!site.is_bulk()) demand.l1_passes = kept * traffic.passes;
      if (site.is_atomic()) demand.atomic_sectors = traffic.all.sectors;
      if (site.is_atomic()) demand.atomic_lines = traffic.all.lines;
    } else if (site.is_atomic()) {
      demand.shared_atomic_cycles = shared_atomic_cycles(site, traffic, grid.gpu);
    } else {
      demand.shared_requests = site.is_bulk() ? 0 : kept * traffic.all.requests;
      demand.shared_passes = kept * traffic.passes;
      demand.bank_conflicts = kept * traffic.conflicts;
    }
  }
  return demands;
}

}  // namespace pop_emulator::profiler
