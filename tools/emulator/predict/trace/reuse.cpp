#include "tools/emulator/predict/trace/reuse.hpp"

#include <algorithm>

namespace pop_emulator::profiler {
namespace {

constexpr int never = SiteTraffic::distances;  // the distance of a first touch
constexpr int far = 18;                        // 64 KiB

// How many lines were last touched after a given time? A Fenwick tree adds them up.
class Recency {
 public:
  explicit Recency(size_t times) : sums_(times + 2) {}

  void add(size_t time, double lines) {
    all_ += lines;
    for (; time < sums_.size(); time += time & -time) sums_[time] += lines;
  }
  double since(size_t time) const {
    double lines = all_;
    for (; time; time &= time - 1) lines -= sums_[time];
    return lines;
  }

 private:
  std::vector<double> sums_;
  double all_ = 0;
};

Amounts amounts_of(unsigned sectors) {
  const unsigned lone = (sectors ^ sectors >> 1) & 5;
  return {1.0 * __builtin_popcount(sectors), sectors ? 1.0 : 0.0, 1.0 * __builtin_popcount(lone)};
}

class Caches {
 public:
  explicit Caches(size_t touches) : recency_(touches) {}

  // Returns how many of its lines come from afar.
  int serve(SiteTraffic& traffic, const Site& site, const WarpRequest& request, const LineUse* uses,
            size_t warp, size_t turn) {
    int slowest = 0, from_afar = 0;
    for (const LineUse* use = uses; use < uses + request.lines; ++use) {
      Line& line = line_of(use->line);
      const int distance = renew(line);
      uint8_t& known = site.writes() ? line.written : line.present;
      const unsigned fresh = use->sectors & ~known;
      traffic.all.add(amounts_of(use->sectors), request.weight);
      traffic.first.add(amounts_of(fresh), request.weight);
      traffic.first.lone_sectors -= request.weight * completed_pairs(known, fresh);
      if (distance < never) {
        traffic.again[distance].add(amounts_of(use->sectors & known), request.weight);
      }
      if (site.deed == Deed::store) {
        const bool catches_up = std::exchange(line.writer, warp) == warp && turn - line.turn <= 4;
        if (catches_up) traffic.merged.add(amounts_of(use->sectors & known), 0.75 * request.weight);
      }
      known |= use->sectors;
      line.present |= use->sectors;

      // A warp that asks while the line is on its way waits just as long.
      const int own = fresh ? never : distance;
      line.awaited = std::exchange(line.turn, turn) == turn ? std::max(line.awaited, own) : own;
      slowest = std::max(slowest, line.awaited);
      from_afar += distance >= far;
    }
    (slowest == never ? traffic.first : traffic.again[slowest]).requests += request.weight;
    return from_afar;
  }

  void pass(double lines) { recency_.add(std::max<size_t>(now_, 1), lines); }

 private:
  struct Line {
    size_t time = 0, turn = ~size_t{0}, writer = ~size_t{0};
    int awaited = 0;
    uint8_t present = 0, written = 0;
  };

  // A sector that joins its lone partner was counted as lone, and so was the partner.
  static double completed_pairs(unsigned known, unsigned fresh) {
    return 2 * __builtin_popcount((known ^ known >> 1) & (fresh ^ fresh >> 1) & 5);
  }

  Line& line_of(uint32_t number) {
    uint32_t& id = ids_[hash_of(number, 0)];
    if (!id) {
      lines_.emplace_back();
      id = static_cast<uint32_t>(lines_.size());
    }
    return lines_[id - 1];
  }

  int renew(Line& line) {
    int distance = never;
    if (line.time) {
      const double lines = std::max(recency_.since(line.time), 1.0);
      distance = std::min(std::ilogb(lines * lines), never - 1);
      recency_.add(line.time, -1);
    }
    recency_.add(line.time = ++now_, 1);
    return distance;
  }

  Table ids_;
  std::vector<Line> lines_;
  Recency recency_;
  size_t now_ = 0;
};

}  // namespace

void SiteTraffic::add(const SiteTraffic& more, double times) {
  if (more.all.requests == 0) return;
  all.add(more.all, times);
  first.add(more.first, times);
  merged.add(more.merged, times);
  for (int n = 0; n < distances; ++n) again[n].add(more.again[n], times);
  lanes += times * more.lanes;
  passes += times * more.passes;
  conflicts += times * more.conflicts;
  fewest_sectors += times * more.fewest_sectors;
  repeats += times * more.repeats;
  irregular += times * more.irregular;
}

std::vector<SiteTraffic> traffic_of(const Program& program, const std::vector<WarpTrace>& warps) {
  size_t touches = 0, turns = 0;
  for (const WarpTrace& warp : warps) {
    touches += warp.lines.size();
    turns = std::max(turns, warp.requests.size());
  }
  Caches caches(touches);
  std::vector<SiteTraffic> sites;
  std::vector<std::vector<double>> from_afar(warps.size(), {0});  // by each warp, before each turn
  for (size_t turn = 0; turn < turns; ++turn) {
    for (size_t n = 0; n < warps.size(); ++n) {
      if (turn >= warps[n].requests.size()) continue;
      const WarpRequest& request = warps[n].requests[turn];
      const Site& site = program.sites[request.site];
      SiteTraffic& traffic = grown_to(sites, request.site);
      const double weight = request.weight;
      traffic.all.requests += weight;
      traffic.lanes += weight * request.lanes;
      traffic.passes += weight * request.passes;
      traffic.conflicts += weight * request.conflicts;
      traffic.fewest_sectors += weight * request.fewest_sectors;
      traffic.repeats += weight * request.repeats;
      traffic.irregular += weight * request.irregular;

      std::vector<double>& so_far = from_afar[n];
      const LineUse* const uses = warps[n].lines.data() + request.first_line;
      const int lines = request.lines ? caches.serve(traffic, site, request, uses, n, turn) : 0;
      so_far.push_back(so_far.back() + lines);
      if (request.skipped > 0)
        caches.pass(request.skipped * (so_far.back() - so_far[request.kept_from]));
    }
  }
  return sites;
}

}  // namespace pop_emulator::profiler
