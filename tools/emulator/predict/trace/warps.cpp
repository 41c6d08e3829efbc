#include "tools/emulator/predict/trace/warps.hpp"

#include <algorithm>

#include "tools/emulator/checker/request.hpp"

namespace pop_emulator::profiler {
namespace {

// Of lanes that have parted ways, those that are earlier in the code go first. So they meet again
// where their branches join. Returns each site's place in that order.
std::vector<uint32_t> ranks_of(const Program& program) {
  std::vector<std::vector<const void*>> places;
  std::vector<uint32_t> order, ranks(program.sites.size());
  for (const Site& site : program.sites) {
    order.push_back(static_cast<uint32_t>(places.size()));
    places.push_back(program.call_stack(site.pc, site.context));
    std::reverse(places.back().begin(), places.back().end());
  }
  std::sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) {
    return places[a] != places[b] ? places[a] < places[b] : a < b;
  });
  for (uint32_t rank = 0; rank < order.size(); ++rank) ranks[order[rank]] = rank;
  return ranks;
}

bool is_irregular(const Request& request) {
  const uintptr_t* const at = request.addresses;
  int surprises = 0;
  for (int n = 5; n < warpSize; ++n) {
    const auto repeats = [&](int back) {
      return at[n] - at[n - 1] == at[n - back] - at[n - back - 1];
    };
    surprises += !repeats(1) && !repeats(2) && !repeats(4);
  }
  return request.lanes == ~0u && surprises > 20;
}

class Replay {
 public:
  Replay(const Program& program, const std::vector<uint32_t>& ranks, const Lane* lanes)
      : program_(program), ranks_(ranks), lanes_(lanes) {
    warp_.visits.resize(ranks.size());
    warp_.lane_visits.resize(ranks.size());
    for (int n = warpSize - 1; n >= 0; --n) {
      next_[n] = lanes[n].events.data();
      end_[n] = next_[n] + lanes[n].events.size();
      if (next_[n] != end_[n]) busy_ |= 1u << n;
      if (next_[n] != end_[n] && !lanes[n].finished && !lanes[n].scouted) stopped_ |= 1u << n;
      if (!lanes[n].gaps.empty() && !(stopped_ >> n & 1)) guide_ = n;
    }
  }

  WarpTrace run() {
    while (busy_) advance();
    if (guide_ >= 0) fill_gaps();
    return std::move(warp_);
  }

 private:
  void advance() {
    SiteId site = next_[__builtin_ctz(busy_)]->site;
    unsigned together = 0;
    for_each_lane(busy_, [&](int n) {
      const SiteId own = next_[n]->site;
      if (own != site && ranks_[own] > ranks_[site]) return;
      together = (std::exchange(site, own) == own ? together : 0) | 1u << n;
    });
    const unsigned absent = stopped_ & ~busy_ ? would_have_come(site, together) : 0;
    warp_.visits[site] += 1;
    warp_.lane_visits[site] += __builtin_popcount(together | absent);
    if (program_.sites[site].touches_memory()) add_request(site, together, absent);
    for_each_lane(together, [&](int n) {
      if (++next_[n] == end_[n]) busy_ &= ~(1u << n);
    });
  }

  // Of the lanes that were stopped: those that have been there before, or all if none has.
  unsigned would_have_come(SiteId site, unsigned scouts) const {
    unsigned before = 0;
    for_each_lane(stopped_, [&](int n) { before |= unsigned{lanes_[n].visits_of(site) > 0} << n; });
    return (before ? before : __builtin_popcount(scouts) > 1 ? stopped_ : 0) & ~busy_;
  }

  void add_request(SiteId id, unsigned present, unsigned absent) {
    const Site& site = program_.sites[id];
    const int size = static_cast<int>(2 * site.joined > site.made ? site.width : site.amount);
    Request request{0, site.writes() ? Touch::write : Touch::read, size, false, present | absent,
                    {}};
    uintptr_t* const at = request.addresses;
    for_each_lane(present, [&](int n) { at[n] = next_[n]->address; });
    const int first = __builtin_ctz(present);
    intptr_t stride = site.amount;
    if (const unsigned others = present & (present - 1); others && absent) {
      const int second = __builtin_ctz(others);
      stride = static_cast<intptr_t>(at[second] - at[first]) / (second - first);
    }
    for_each_lane(absent, [&](int n) { at[n] = at[first] + stride * (n - first); });

    WarpRequest made{id, 1};
    made.first_line = static_cast<uint32_t>(warp_.lines.size());
    made.lanes = static_cast<uint8_t>(__builtin_popcount(request.lanes));
    if (site.is_bulk()) {
      made.passes = static_cast<uint16_t>(made.lanes * size / line_bytes);
      made.fewest_sectors = static_cast<uint16_t>(made.lanes * size / sector_bytes);
      for_each_lane(site.is_global() ? request.lanes : 0, [&](int n) {
        for (int byte = 0; byte < size; byte += sector_bytes) touch(made, at[n] + byte, 1);
      });
    } else {
      if (site.is_atomic()) made.repeats = most_repeats(site, request);
      for_each_lane(site.is_global() ? request.lanes : 0, [&](int n) {
        touch(made, at[n], site.is_atomic() && made.repeats > 1 ? lanes_at(request, at[n]) : 1);
      });
      made.fewest_sectors =
          static_cast<uint16_t>(site.in(Space::shared) ? 0 : request.fewest_sectors());
      made.irregular = made.lines >= 8 && is_irregular(request);
      count_passes(made, site, request);
    }
    warp_.requests.push_back(made);
    if (guide_ >= 0) positions_.push_back(next_[guide_] - lanes_[guide_].events.data());
  }

  static void count_passes(WarpRequest& made, const Site& site, Request request) {
    if (site.in(Space::constant)) {  // which serves one address at a time
      request.size = sector_bytes;
      for (uintptr_t& address : request.addresses) address *= sector_bytes;
      made.passes = static_cast<uint16_t>(request.sectors());
    } else if (site.is_global()) {
      const int for_bytes = (made.lanes * request.size + line_bytes - 1) / line_bytes;
      made.passes =
          static_cast<uint16_t>(std::max(for_bytes, made.lines > 1 ? request.passes() : 1));
    } else {
      made.passes = static_cast<uint16_t>(request.passes());
      made.conflicts = static_cast<uint16_t>(made.passes > 1 ? request.bank_conflicts() : 0);
    }
  }

  static int lanes_at(const Request& request, uintptr_t address) {
    int count = 0;
    for_each_lane(request.lanes, [&](int n) { count += request.addresses[n] == address; });
    return count;
  }

  // If a warp is known to add integers to one address, nvcc lets one lane add their sum.
  static uint8_t most_repeats(const Site& site, const Request& request) {
    int most = 0;
    for_each_lane(request.lanes,
                  [&](int n) { most = std::max(most, lanes_at(request, request.addresses[n])); });
    const bool merged = site.deed == Deed::integer_atomic && !site.address_from_memory &&
                        most == __builtin_popcount(request.lanes);
    return static_cast<uint8_t>(merged ? 1 : most);
  }

  void touch(WarpRequest& request, uintptr_t address, int repeats) {
    const auto line = static_cast<uint32_t>(address / line_bytes);
    size_t at = warp_.lines.size();
    while (at > request.first_line && warp_.lines[at - 1].line != line) --at;
    if (at == request.first_line) {
      warp_.lines.push_back({line, 0, 0});
      at = request.first_line + ++request.lines;
    }
    LineUse& use = warp_.lines[at - 1];
    use.sectors |= 1 << address / sector_bytes % sectors_per_line;
    use.repeats = std::max(use.repeats, static_cast<uint8_t>(repeats));
  }

  // The lanes that ran to their end know how often they came to each site.
  void fill_gaps() {
    const size_t sites = ranks_.size();
    std::vector<double> all(sites), recorded(sites), most(sites);
    for (int n = 0; n < warpSize; ++n) {
      if (stopped_ >> n & 1) continue;
      for (const Event event : lanes_[n].events) recorded[event.site] += 1;
      for (SiteId site = 0; site < sites; ++site) {
        const auto visits = static_cast<double>(lanes_[n].visits_of(site));
        all[site] += visits;
        most[site] = std::max(most[site], visits);
      }
    }
    std::vector<SiteId> order(sites);
    for (SiteId site = 0; site < sites; ++site) order[ranks_[site]] = site;
    double ratio = 1;  // a branch that no scout took is like the code before it
    for (const SiteId site : order) {
      if (warp_.visits[site] == 0) continue;
      if (recorded[site] > 0) ratio = all[site] / recorded[site];
      warp_.lane_visits[site] *= ratio;
      warp_.visits[site] = std::max(warp_.visits[site] * ratio, most[site]);
    }

    const std::vector<float> weights = lanes_[guide_].weights();
    for (size_t n = 0; n < positions_.size(); ++n) {
      warp_.requests[n].weight = weights[std::min(positions_[n], weights.size() - 1)];
    }
    for (const Gap& gap : lanes_[guide_].gaps) {
      const size_t first = first_request_from(gap.end - gap.kept),
                   end = first_request_from(gap.end);
      if (first == end) continue;
      warp_.requests[end - 1].skipped =
          static_cast<float>(gap.dropped / static_cast<double>(gap.kept));
      warp_.requests[end - 1].kept_from = static_cast<uint32_t>(first);
    }
  }

  size_t first_request_from(size_t position) const {
    return std::lower_bound(positions_.begin(), positions_.end(), position) - positions_.begin();
  }

  const Program& program_;
  const std::vector<uint32_t>& ranks_;
  const Lane* const lanes_;
  const Event *next_[warpSize], *end_[warpSize];
  unsigned busy_ = 0, stopped_ = 0;
  int guide_ = -1;                 // a lane that ran to its end, and has gaps
  std::vector<size_t> positions_;  // in that lane, of each request
  WarpTrace warp_;
};

// Makes the weights of each site's requests add up to the visits of all warps.
void balance_weights(std::vector<WarpTrace>& warps, size_t sites) {
  std::vector<double> all(sites), covered(sites);
  for (WarpTrace& warp : warps) {
    std::vector<double> weights(sites);
    for (const WarpRequest& request : warp.requests) weights[request.site] += request.weight;
    for (WarpRequest& request : warp.requests) {
      request.weight *= static_cast<float>(warp.visits[request.site] / weights[request.site]);
    }
    for (SiteId site = 0; site < sites; ++site) {
      all[site] += warp.visits[site];
      if (weights[site] > 0) covered[site] += warp.visits[site];
    }
  }
  for (WarpTrace& warp : warps) {
    for (WarpRequest& request : warp.requests) {
      request.weight *= static_cast<float>(all[request.site] / covered[request.site]);
    }
  }
}

}  // namespace

std::vector<WarpTrace> replay_warps(const Program& program, const GangTrace& gang) {
  const std::vector<uint32_t> ranks = ranks_of(program);
  std::vector<WarpTrace> warps;
  for (size_t first = 0; first < gang.lanes.size(); first += warpSize) {
    warps.push_back(Replay(program, ranks, &gang.lanes[first]).run());
  }
  for (size_t n = 0; n < warps.size(); ++n) {
    const WarpTrace& like = warps[gang.stand_in[n]];
    for (SiteId site = 0; site < ranks.size(); ++site) {
      if (like.visits[site] <= warps[n].visits[site]) continue;
      warps[n].visits[site] = like.visits[site];
      warps[n].lane_visits[site] = like.lane_visits[site];
    }
    const auto copies = std::count(gang.stand_in.begin(), gang.stand_in.end(), static_cast<int>(n));
    for (WarpRequest& request : warps[n].requests) request.skipped *= static_cast<float>(copies);
  }
  balance_weights(warps, ranks.size());
  return warps;
}

}  // namespace pop_emulator::profiler
