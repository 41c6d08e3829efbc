#include "tools/emulator/predict/trace/sample.hpp"

#include <algorithm>

#include "tools/emulator/predict/trace/recorder.hpp"
#include "tools/emulator/runtime/gang.hpp"

namespace pop_emulator::profiler {
namespace {

constexpr size_t most_gangs = 48, most_paths = 48;
constexpr int lines_in_a_slice = 4;  // of L2, before the next slice has its turn
constexpr size_t most_followed_events = 400'000;

struct Totals {  // of the gangs in one part of the sample
  int gangs = 0;
  std::vector<double> visits, lane_visits;
  std::vector<SiteTraffic> traffic;
};

struct AtomicLine {
  HottestLine load;
  double requests = 0;
  size_t gangs = 0, last_gang = 0;
};

class Sampler {
 public:
  Sampler(const Launch& launch, int64_t effort, const IsInvalid& is_invalid)
      : launch_(launch),
        cooperative_(launch.cooperative),
        effort_(effort),
        is_invalid_(is_invalid) {
    launch_.cooperative = false;
  }

  // Work often grows or shrinks along the grid, so each gang comes with its mirror image.
  Sample run() {
    const uint64_t gangs = gangs_in(launch_);
    const int64_t first = add_gang(0, ends_);
    if (!cooperative_ && gangs <= 4 * most_gangs &&
        first * static_cast<int64_t>(gangs) <= effort_) {
      for (uint64_t n = 1; n < gangs; ++n) add_gang(n, ends_);
    } else if (gangs > 1) {
      const int64_t last = add_gang(gangs - 1, ends_);
      const bool is_even = std::abs(first - last) < first / 50;
      const bool is_enough = is_even && sample_.steps > effort_;
      if (!is_enough) add_inner_gangs(gangs, is_even ? 1 : 3);
    }
    scale_to(gangs);
    return std::move(sample_);
  }

 private:
  void add_inner_gangs(uint64_t gangs, int fewest_pairs) {
    std::vector<uint64_t> taken = {0, gangs - 1};
    for (int pair = 1; pair < 200 && taken.size() < std::min<uint64_t>(most_gangs, gangs); ++pair) {
      if (pair > fewest_pairs && sample_.steps > effort_) return;
      const double golden_step = std::fmod(pair * 0.6180339887498949, 1.0);
      const auto number = static_cast<uint64_t>(golden_step * 0.5 * static_cast<double>(gangs + 1));
      for (const uint64_t n : {number, gangs - 1 - number}) {
        if (std::count(taken.begin(), taken.end(), n)) continue;
        taken.push_back(n);
        add_gang(n, inner_);
      }
    }
  }

  // Returns how many events its warps would have had.
  int64_t add_gang(uint64_t number, Totals& totals) {
    if (sample_.failed.error) return 0;
    const bool in_a_hurry = may_hurry_;
    GangTrace gang =
        record(sample_.program, launch_, number, {effort_ / 2, cooperative_, in_a_hurry});
    sample_.steps += gang.steps;
    sample_.complete &= gang.whole;
    sample_.cut_short |= gang.cut_short;
    follow_lanes(gang);
    const std::vector<WarpTrace> warps = replay_warps(sample_.program, gang);
    const std::vector<SiteTraffic> traffic = traffic_of(sample_.program, warps);
    ++totals.gangs;
    for (SiteId site = 0; site < traffic.size(); ++site) {
      // What a hurried trace lacks, a careful one supplies.
      SiteTraffic& careful = grown_to(careful_, site);
      const bool borrows = in_a_hurry && !gang.whole && careful.all.requests > 0;
      if (!borrows) careful.add(traffic[site], 1);
      grown_to(totals.traffic, site)
          .add(borrows ? careful : traffic[site],
               borrows ? traffic[site].all.requests / careful.all.requests : 1);
    }

    double events = 0, steps = 0, lane_steps = 0;
    const size_t each = numbers_per_block(launch_) / warpSize;
    for (size_t n = 0; n < warps.size(); ++n) {
      if (n % each == 0) sample_.blocks.push_back({&totals == &ends_ ? 1.0 : 0.0, {}});
      sample_.blocks.back().visits.push_back(warps[n].visits);
      for (SiteId site = 0; site < warps[n].visits.size(); ++site) {
        grown_to(totals.visits, site) += warps[n].visits[site];
        grown_to(totals.lane_visits, site) += warps[n].lane_visits[site];
        events += warps[n].lane_visits[site];
        if (sample_.program.sites[site].deed != Deed::step) continue;
        steps += warps[n].visits[site];
        lane_steps += warps[n].lane_visits[site];
      }
      add_atomics(warps[n]);
    }
    // A few scouts can tell how long a block is, but not how its warps diverge.
    may_hurry_ |= gang.steps > effort_ / 2 && lane_steps > 0.8 * warpSize * steps;
    if (gang.error) {
      gang.lanes = {};
      sample_.failed = std::move(gang);
    }
    return static_cast<int64_t>(events);
  }

  // Follows the lane that adds most to what is known, until none adds anything.
  void follow_lanes(const GangTrace& gang) {
    followed_visits_.resize(sample_.program.sites.size());
    sample_.best_path.resize(followed_visits_.size(), -1);
    while (sample_.paths.size() < most_paths && followed_events_ < most_followed_events) {
      const Lane* best = nullptr;
      double best_gain = 0;
      for (const Lane& lane : gang.lanes) {
        double gain = 0;
        for (SiteId site = 0; site < followed_visits_.size(); ++site) {
          const int64_t visits = std::min<int64_t>(lane.visits_of(site), 64);
          if (visits > 4 * followed_visits_[site]) gain += static_cast<double>(visits);
        }
        if (!lane.finished) gain /= 2;
        if (gain > best_gain) best = &lane, best_gain = gain;
      }
      if (!best) return;
      sample_.paths.push_back(follow(sample_.program, launch_, *best, is_invalid_));
      followed_events_ += best->events.size();
      for (SiteId site = 0; site < followed_visits_.size(); ++site) {
        if (best->visits_of(site) <= followed_visits_[site] ||
            sample_.paths.back().visits[site] == 0)
          continue;
        followed_visits_[site] = best->visits_of(site);
        sample_.best_path[site] = static_cast<int>(sample_.paths.size()) - 1;
      }
    }
  }

  void add_atomics(const WarpTrace& warp) {
    const size_t gang = ends_.gangs + inner_.gangs;
    for (const WarpRequest& request : warp.requests) {
      const Site& site = sample_.program.sites[request.site];
      if (!site.is_atomic()) continue;
      for (uint32_t n = 0; n < request.lines; ++n) {
        const LineUse& use = warp.lines[request.first_line + n];
        uint32_t& id = atomic_ids_[hash_of(use.line / lines_in_a_slice, 0)];
        if (!id) id = static_cast<uint32_t>(atomic_lines_.size() + 1);
        AtomicLine& line = grown_to(atomic_lines_, id - 1);
        // A sum of floats has to wait for the one before, unless other sectors come in between.
        const bool waits = site.deed == Deed::float_atomic && request.fewest_sectors == 1;
        line.load.repeats += double{request.weight} * (use.repeats - !waits);
        line.load.sectors += double{request.weight} * (__builtin_popcount(use.sectors) - waits);
        line.requests += 1;
        line.gangs += std::exchange(line.last_gang, gang) != gang;
      }
    }
  }

  // Of many lines, one is the sample's hottest by chance. So we take off what chance would add.
  void find_hottest_line(double gangs) {
    const size_t sampled = ends_.gangs + inner_.gangs;
    const double luck = std::sqrt(std::log(static_cast<double>(atomic_lines_.size())) * 2);
    for (const AtomicLine& line : atomic_lines_) {
      const double sure = std::max(1 - luck / std::sqrt(line.requests), 0.0);
      const double times =
          line.gangs > 1 ? std::max(sure * gangs / static_cast<double>(sampled), 1.0) : 1;
      sample_.hottest.repeats = std::max(sample_.hottest.repeats, times * line.load.repeats);
      sample_.hottest.sectors = std::max(sample_.hottest.sectors, times * line.load.sectors);
    }
  }

  // The first and last gang are often special, so they stand only for themselves if others can
  // help.
  void scale_to(uint64_t all) {
    const auto gangs = static_cast<double>(all);
    const double of_ends = inner_.gangs ? 1 : gangs / ends_.gangs;
    const double of_inner = inner_.gangs ? (gangs - ends_.gangs) / inner_.gangs : 0;
    const size_t sites = sample_.program.sites.size();
    sample_.visits.resize(sites);
    sample_.lane_visits.resize(sites);
    sample_.traffic.resize(sites);
    for (const auto& [totals, times] : {std::pair(&ends_, of_ends), std::pair(&inner_, of_inner)}) {
      for (SiteId site = 0; site < totals->visits.size(); ++site) {
        sample_.visits[site] += times * totals->visits[site];
        sample_.lane_visits[site] += times * totals->lane_visits[site];
        if (site < totals->traffic.size()) sample_.traffic[site].add(totals->traffic[site], times);
      }
    }
    for (SampledBlock& block : sample_.blocks) {
      block.stands_for = block.stands_for ? of_ends : of_inner;
      for (std::vector<double>& visits : block.visits) visits.resize(sites);
    }
    find_hottest_line(gangs);
    sample_.complete &=
        !sample_.failed.error && !cooperative_ && ends_.gangs + inner_.gangs == gangs;
    for (const Site& site : sample_.program.sites) {
      sample_.complete &= !site.spins && site.deed != Deed::mma && site.deed != Deed::wgmma;
    }
  }

  Launch launch_;
  const bool cooperative_;
  const int64_t effort_;
  const IsInvalid& is_invalid_;
  Sample sample_;
  Totals ends_, inner_;
  std::vector<SiteTraffic> careful_;
  bool may_hurry_ = false;
  std::vector<int64_t> followed_visits_;  // of each site, by the path that has the most
  size_t followed_events_ = 0;
  Table atomic_ids_;
  std::vector<AtomicLine> atomic_lines_;
};

}  // namespace

Sample sample_launch(const Launch& launch, int64_t effort, const IsInvalid& is_invalid) {
  return Sampler(launch, effort, is_invalid).run();
}

}  // namespace pop_emulator::profiler
