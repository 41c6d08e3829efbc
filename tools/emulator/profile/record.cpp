// The keys of ./course profile --json, which docs/reference/profiler.md lists.
#include <cmath>

#include "tools/emulator/profile/show.hpp"

namespace pop_emulator {
namespace {

void record_traffic(pop::Output& output, const std::string& at, const Traffic& traffic) {
  for (const auto& [key, count] : traffic_keys)
    output.record(at + key, std::llround(traffic.*count));
}

void record_occupancy(pop::Output& output, const std::string& at, const Occupancy& occupancy) {
  output.record(at + "occupancy", occupancy.theoretical);
  output.record(at + "achieved_occupancy", occupancy.achieved);
  output.record(at + "limiter", occupancy.limiter);
  output.record(at + "blocks_per_sm", occupancy.blocks_per_sm);
  output.record(at + "waves", occupancy.waves);
  output.record(at + "registers", occupancy.registers);
  output.record(at + "registers_estimated", occupancy.registers_estimated);
  output.record(at + "spilled_bytes", occupancy.spilled_bytes);
  output.record(at + "shared_bytes", occupancy.shared_bytes);
}

void record_kernel(pop::Output& output, const std::string& at, const KernelProfile& kernel) {
  output.record(at + "kernel", kernel.kernel);
  output.record(at + "grid", std::vector<int>(kernel.grid.begin(), kernel.grid.end()));
  output.record(at + "block", std::vector<int>(kernel.block.begin(), kernel.block.end()));
  output.record(at + "launches", kernel.launches);
  output.record(at + "predicted_ms", kernel.ms);
  output.record(at + "bound", bound_names[static_cast<int>(kernel.bound)]);
  for (int n = 0; n < bound_count; ++n)
    output.record(at + "bounds_ms/" + bound_names[n], kernel.bound_ms[n]);
  output.record(at + "busiest_pipe", kernel.busiest_pipe);
  output.record(at + "active_lanes", kernel.active_lanes);
  record_occupancy(output, at, kernel.occupancy);
  record_traffic(output, at, kernel);
  output.record(at + "advice", kernel.advice);
  output.record(at + "blocks_traced", kernel.blocks_traced);
  output.record(at + "depends_on_skipped_data", kernel.depends_on_skipped_data);
  output.record(at + "cut_short", kernel.cut_short);
  output.record(at + "unread_code", kernel.unread_code);
  output.record_empty_list(at + "lines");
  for (size_t n = 0; n < kernel.lines.size(); ++n) {
    const LineCost& line = kernel.lines[n];
    const std::string here = pop::concat(at, "lines/", n, '/');
    output.record(here + "file", line.file);
    output.record(here + "line", line.line);
    output.record(here + "share", line.share);
    output.record(here + "bound", bound_names[static_cast<int>(line.bound)]);
    record_traffic(output, here, line);
  }
}

void record_activity(pop::Output& output, const std::string& at, const Activity& bar) {
  output.record(at + "kind", activity_names[bar.kind]);
  output.record(at + "name", bar.name);
  output.record(at + "stream", bar.stream);
  output.record(at + "start_ms", bar.start_ms);
  output.record(at + "end_ms", bar.end_ms);
  if (bar.kind == Activity::kernel) return output.record(at + "kernel", bar.profile);
  output.record(at + "bytes", std::llround(bar.bytes));
  output.record(at + "pageable", bar.pageable);
}

}  // namespace

void record_profile(pop::Output& output, const Profile& profile) {
  output.record("gpu", profile.gpu.name);
  output.record("calibrated", profile.gpu.calibrated);
  output.record("predicted_ms", profile.ms);
  for (const char* list : {"kernels", "timeline", "notes"}) output.record_empty_list(list);
  for (size_t n = 0; n < profile.kernels.size(); ++n) {
    record_kernel(output, pop::concat("kernels/", n, '/'), profile.kernels[n]);
  }
  for (size_t n = 0; n < profile.timeline.size(); ++n) {
    record_activity(output, pop::concat("timeline/", n, '/'), profile.timeline[n]);
  }
  for (size_t n = 0; n < profile.notes.size(); ++n)
    output.record(pop::concat("notes/", n), profile.notes[n]);
}

}  // namespace pop_emulator
