// A profile, as the page's views of it want it.
#include "tools/emulator/report/contents.hpp"

namespace pop_emulator {
namespace {

using pop::Json;

constexpr size_t most_bars = 3000;

const char* title_of(Bound bound) { return bound_titles[static_cast<int>(bound)]; }

Json with_traffic(const Traffic& traffic, Json object) {
  for (const auto& [key, count] : traffic_keys) object[key] = traffic.*count;
  return object;
}

Json as_data(const GpuSpec& gpu) {
  return {{"name", gpu.name},
          {"sms", gpu.sms},
          {"warps", gpu.sm.warps},
          {"dram_gb_s", gpu.dram.read_gb_s},
          {"l2_gb_s", gpu.l2.read_gb_s},
          {"fp32_tflops", 2 * gpu.lanes_per_cycle.fp32 * gpu.sms * gpu.clock_ghz / 1e3}};
}

Json as_data(const Occupancy& occupancy) {
  return {{"theoretical", occupancy.theoretical},
          {"achieved", occupancy.achieved},
          {"limiter", occupancy.limiter},
          {"blocks_per_sm", occupancy.blocks_per_sm},
          {"waves", occupancy.waves},
          {"registers", occupancy.registers},
          {"registers_estimated", occupancy.registers_estimated},
          {"spilled_bytes", occupancy.spilled_bytes},
          {"shared_bytes", occupancy.shared_bytes}};
}

Json as_data(const KernelProfile& kernel) {
  Json bounds = Json::array(), lines = Json::array();
  for (int n = 0; n < bound_count; ++n) {
    bounds.push_back({{"name", bound_titles[n]}, {"ms", kernel.bound_ms[n]}});
  }
  for (const LineCost& line : kernel.lines) {
    lines.push_back(with_traffic(line, {{"file", line.file},
                                        {"line", line.line},
                                        {"share", line.share},
                                        {"bound", title_of(line.bound)}}));
  }
  return with_traffic(kernel, {{"kernel", kernel.kernel},
                               {"grid", kernel.grid},
                               {"block", kernel.block},
                               {"launches", kernel.launches},
                               {"ms", kernel.ms},
                               {"bound", title_of(kernel.bound)},
                               {"bounds", bounds},
                               {"busiest_pipe", kernel.busiest_pipe},
                               {"active_lanes", kernel.active_lanes},
                               {"peak_tflops", kernel.peak_tflops},
                               {"occupancy", as_data(kernel.occupancy)},
                               {"lines", lines},
                               {"advice", kernel.advice},
                               {"blocks_traced", kernel.blocks_traced},
                               {"depends_on_skipped_data", kernel.depends_on_skipped_data},
                               {"cut_short", kernel.cut_short}});
}

}  // namespace

void Contents::add_profile(const Profile& profile) {
  Json kernels = Json::array(), timeline = Json::array();
  for (const KernelProfile& kernel : profile.kernels) kernels.push_back(as_data(kernel));
  int launch = 0;
  for (const Activity& bar : profile.timeline) {
    if (timeline.size() == most_bars) break;
    launch += bar.kind == Activity::kernel;
    timeline.push_back({{"kind", activity_names[bar.kind]},
                        {"name", bar.name},
                        {"stream", bar.stream},
                        {"start_ms", bar.start_ms},
                        {"end_ms", bar.end_ms},
                        {"bytes", bar.bytes},
                        {"pageable", bar.pageable},
                        {"profile", bar.profile},
                        {"launch", launch}});
  }
  data["profile"] = {{"gpu", as_data(profile.gpu)},
                     {"kernels", kernels},
                     {"timeline", timeline},
                     {"activities", profile.timeline.size()},
                     {"ms", profile.ms}};
  if (!profile.failure.empty()) add_note(profile.failure);
  for (const std::string& note : profile.notes) add_note(note);
}

}  // namespace pop_emulator
