#include "tools/emulator/checker/history.hpp"

#include <algorithm>

#include "tools/emulator/checker/session.hpp"
#include "tools/emulator/checker/watch.hpp"

namespace pop_emulator {

Stamp History::look_up(uint64_t key, const Site& site) {
  const auto [entry, is_new] = numbers_.try_emplace(key);
  if (is_new) {
    int& next = next_site_[site.touch != Touch::read];
    sites_[entry->second = next] = site;
    if (next + 2 < most_sites) {
      next += 2;
    } else {
      leave_unchecked("The kernels touch memory in too many places to tell them all apart.");
    }
  }
  return static_cast<Stamp>(entry->second) << site_shift;
}

void History::gang_begins(Time start, uint64_t number) {
  constexpr size_t most_gangs = 8 << 20;
  if (gangs_.size() == most_gangs) gangs_.pop_front();
  gangs_.push_back({start, number});
}

const PastLaunch& History::launch_at(Time time) const {
  if (time >= launches.back().start) return launches.back();
  if (time >= found_from_ && time < found_until_) return *found_;
  const auto begun = [&](const PastLaunch& launch) { return launch.start <= time; };
  const auto next = std::partition_point(launches.begin(), launches.end(), begun);
  found_ = &next[-1];
  found_from_ = found_->start;
  found_until_ = next->start;
  return *found_;
}

Access History::unpack(Stamp stamp) const {
  const Time time = time_of(stamp);
  const auto begun = [&](const PastGang& gang) { return gang.start <= time; };
  const auto after = begun(gangs_.back())
                         ? gangs_.end()
                         : std::partition_point(gangs_.begin(), gangs_.end(), begun);
  const PastGang gang = after == gangs_.begin() ? PastGang{} : after[-1];

  const bool background = thread_of(stamp) == in_background;
  const BackgroundWork* work = background ? watch->ordering.find_work(time) : nullptr;
  const int number = work ? work->starter : background ? 0 : thread_of(stamp);
  const PastLaunch& launch = launch_at(time);
  const int per_block = numbers_per_block(launch.shape);
  return {
      site_of(stamp),     time,      &launch, gang.number, gang.start, number, number / per_block,
      number % per_block, background};
}

}  // namespace pop_emulator
