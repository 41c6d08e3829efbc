#include "tools/emulator/predict/timeline.hpp"

#include <algorithm>

#include "tools/emulator/predict/table.hpp"

namespace pop_emulator::profiler {

double Timeline::end_of(const Progress& progress) const {
  double latest = 0;
  for (size_t stream = 0; stream < ends_.size(); ++stream) {
    const auto later =
        std::partition_point(ends_[stream].begin(), ends_[stream].end(), [&](const End& end) {
          return progress.covers({stream, end.serial});
        });
    if (later != ends_[stream].begin()) latest = std::max(latest, later[-1].ms);
  }
  return latest;
}

void Timeline::let_host_wait(const Progress& awaited) {
  const double end = end_of(awaited);
  if (std::exchange(awaited_, end) == end) return;
  host_ = std::max(
      host_,
      end + (gpu_.launch.round_trip_us - gpu_.launch.queued_us - gpu_.launch.graph_us) / 1e3);
}

void Timeline::graph_begins() {
  if (graphs_++ > 0) return;
  let_host_wait(host_progress());
  host_ += gpu_.launch.queued_us / 1e3;
}

// A bar holds the work and the gap before it, which the GPU needs even if the host is far ahead.
void Timeline::add(Activity activity, const Slot& slot, double ms, double busy_ms) {
  if (!graphs_) {
    let_host_wait(slot.awaited_by_host);
    host_ += gpu_.launch.queued_us / 1e3;
  }
  const int engine = activity.kind == Activity::copy_to_gpu    ? 1
                     : activity.kind == Activity::copy_to_host ? 2
                                                               : 0;
  const double gap = (graphs_ ? 1 : 1.5) * gpu_.launch.graph_us / 1e3;
  if (activity.kind == Activity::kernel) {
    // After another kernel, its instructions and constants have to be fetched anew.
    const int last = std::exchange(last_kernel_, activity.profile);
    if (last >= 0 && last != activity.profile)
      ms += 4 * gpu_.latency_cycles.dram / gpu_.clock_ghz * 1e-6;
  }
  double& free_at = engines_[engine];
  activity.start_ms = std::max({host_, end_of(slot.after), free_at});
  activity.end_ms = activity.start_ms + gap + ms;
  free_at = activity.start_ms + busy_ms;
  if (activity.pageable)
    host_ = activity.end_ms - gpu_.launch.queued_us / 1e3;  // the host does the copying

  const auto known = std::find(stream_ids_.begin(), stream_ids_.end(), slot.stream_id);
  activity.stream = static_cast<int>(known - stream_ids_.begin());
  if (known == stream_ids_.end()) stream_ids_.push_back(slot.stream_id);
  grown_to(ends_, slot.mark.stream).push_back({slot.mark.serial, activity.end_ms});
  last_end_ = std::max(last_end_, activity.end_ms);
  activities_.push_back(std::move(activity));
}

// The first event is reached when the work before it ends, or when the host records it.
double Timeline::ms_between(const Progress& start, const Progress& stop) const {
  const double from = end_of(start), to = end_of(stop);
  const auto first = std::find_if(activities_.rbegin(), activities_.rend(),
                                  [&](const Activity& a) { return a.end_ms <= from; });
  const double begin =
      first.base() == activities_.end() ? to : std::max(from, first.base()->start_ms);
  return std::max(to - begin, 0.0) + (gpu_.launch.alone_us - 1.5 * gpu_.launch.graph_us) / 1e3;
}

void Timeline::finish(Profile& profile) {
  if (activities_.empty()) return;
  const double begin = activities_[0].start_ms;
  for (Activity& activity : activities_) {
    activity.start_ms -= begin;
    activity.end_ms -= begin;
  }
  profile.ms = last_end_ - begin + (gpu_.launch.alone_us - 1.5 * gpu_.launch.graph_us) / 1e3;
  profile.timeline = std::move(activities_);
}

}  // namespace pop_emulator::profiler
