#include "tools/emulator/profile/show.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>

namespace pop_emulator {
namespace {

using pop::concat;
using Rows = std::vector<std::vector<std::string>>;

constexpr size_t most_lines = 4, widest_source = 64, timeline_width = 64, most_streams = 12;

std::string in_ms(double ms) {
  return (ms < 100 ? pop::significant(ms) : pop::with_commas(std::llround(ms))) + " ms";
}
std::string percent(double share) { return pop::fixed(100 * share, 0) + "%"; }
std::string counted(int64_t count, const char* one, const char* many) {
  return concat(pop::with_commas(count), ' ', count == 1 ? one : many);
}

std::string shape(const std::array<unsigned, 3>& size) {
  if (size[1] == 1 && size[2] == 1) return concat(size[0]);
  return concat('(', size[0], ", ", size[1], size[2] == 1 ? "" : concat(", ", size[2]), ')');
}

std::string title_of(const KernelProfile& kernel, Bound bound) {
  const std::string title = bound_titles[static_cast<int>(bound)];
  return bound == Bound::arithmetic ? concat(title, " (", kernel.busiest_pipe, ')') : title;
}

std::string source_text(const LineCost& line) {
  std::ifstream file(line.file);
  std::string text;
  for (int n = 0; n < line.line; ++n) std::getline(file, text);
  text.erase(0, text.find_first_not_of(" \t"));
  text.erase(text.find_last_not_of(" \t\r") + 1);
  return text.size() > widest_source ? text.substr(0, widest_source - 3) + "..." : text;
}

std::string largest_bounds(const KernelProfile& kernel) {
  std::multimap<double, Bound, std::greater<>> bounds;
  for (int n = 0; n < bound_count; ++n) bounds.emplace(kernel.bound_ms[n], static_cast<Bound>(n));
  std::string text;
  int shown = 0;
  for (const auto& [ms, bound] : bounds) {
    if (ms == 0 || ++shown > 4) break;
    text += concat(text.empty() ? "" : ", ", bound_titles[static_cast<int>(bound)], ' ', in_ms(ms));
  }
  return text;
}

std::string rates_of(const KernelProfile& kernel) {
  const double flops = kernel.flops + kernel.tensor_flops;
  const std::string bytes =
      concat(pop::with_commas(std::llround(kernel.dram_bytes / kernel.ms / 1e6)), " GB/s in DRAM, ",
             pop::with_commas(std::llround(kernel.l2_bytes / kernel.ms / 1e6)), " in L2");
  const char* why = kernel.dram_bytes == 0 && kernel.l2_bytes > 0 ? " (it all fits in L2)" : "";
  return flops / kernel.ms < 1e6
             ? bytes + why
             : concat(pop::significant(flops / kernel.ms / 1e9), " TFLOP/s, ", bytes, why);
}

void show_occupancy(pop::Output& output, const Occupancy& occupancy) {
  output.say("  Occupancy  ", percent(occupancy.theoretical), ", limited by ", occupancy.limiter,
             ": ", counted(occupancy.blocks_per_sm, "block", "blocks"), " on an SM, ",
             occupancy.waves < 1 ? concat("but the grid fills only ",
                                          pop::significant(100 * occupancy.achieved, 2), '%')
                                 : concat("in ", pop::fixed(occupancy.waves, 1), " waves"));
  output.say("  Resources  ", occupancy.registers, " registers",
             occupancy.registers_estimated ? " (estimated)" : " (from ptxas)",
             occupancy.spilled_bytes ? concat(", ", occupancy.spilled_bytes, " bytes spilled") : "",
             ", ", occupancy.shared_bytes ? pop::in_bytes(occupancy.shared_bytes) + " of" : "no",
             " shared memory");
}

void show_kernel(pop::Output& output, const KernelProfile& kernel) {
  output.heading(
      concat(kernel.kernel, "<<<", shape(kernel.grid), ", ", shape(kernel.block), ">>>",
             kernel.launches > 1 ? concat(", ", pop::with_commas(kernel.launches), " times") : ""));
  output.say("  Predicted  ", kernel.cut_short ? "at least " : "",
             output.styled(pop::Style::bold, in_ms(kernel.ms)), ", bound by ",
             title_of(kernel, kernel.bound));
  output.say("  Bounds     ", largest_bounds(kernel));
  output.say("  Rates      ", rates_of(kernel));
  show_occupancy(output, kernel.occupancy);
  for (size_t n = 0; n < std::min(kernel.lines.size(), most_lines); ++n) {
    const LineCost& line = kernel.lines[n];
    if (line.share < 0.02 || line.line == 0) break;
    const std::string share = percent(line.share);
    output.say(n ? "            " : "  Lines     ", std::string(5 - share.size(), ' '), share, "  ",
               line.file.substr(line.file.rfind('/') + 1), ':', line.line, "  ",
               output.styled(pop::Style::dim, source_text(line)));
  }
  output.say("  Try        ", kernel.advice);
  if (kernel.depends_on_skipped_data) {
    output.say("  Doubt      ", output.styled(pop::Style::bad,
                                              "Its addresses or branches depend on data that was "
                                              "skipped, so this time may be wrong."));
  } else if (kernel.cut_short) {
    output.say(
        "  Doubt      ",
        output.styled(
            pop::Style::bad,
            "A loop was too long to follow to its end. If it has none, ./course emulate says so."));
  }
}

void show_transfers(pop::Output& output, const Profile& profile) {
  constexpr const char* kinds[] = {"",     "to the GPU", "to the host", "within the GPU",
                                   "fill", "library"};
  struct Sum {
    Activity first;
    int64_t calls = 0;
    double bytes = 0, ms = 0;
  };
  std::vector<Sum> sums;
  for (const Activity& bar : profile.timeline) {
    if (bar.kind == Activity::kernel) continue;
    auto sum = std::find_if(sums.begin(), sums.end(), [&](const Sum& s) {
      return s.first.kind == bar.kind && s.first.name == bar.name &&
             s.first.pageable == bar.pageable;
    });
    if (sum == sums.end()) sum = sums.insert(sum, {bar});
    *sum = {sum->first, sum->calls + 1, sum->bytes + bar.bytes,
            sum->ms + bar.end_ms - bar.start_ms};
  }
  if (sums.empty()) return;
  Rows rows = {{"Call", "What", "Host memory", "Calls", "Size", "Predicted", "GB/s"}};
  for (const auto& [bar, calls, bytes, ms] : sums) {
    const bool crosses = bar.kind == Activity::copy_to_gpu || bar.kind == Activity::copy_to_host;
    rows.push_back({bar.name, kinds[bar.kind],
                    !crosses       ? ""
                    : bar.pageable ? "pageable"
                                   : "pinned",
                    pop::with_commas(calls), pop::in_bytes(bytes), in_ms(ms),
                    pop::fixed(bytes / ms / 1e6, 1)});
  }
  output.heading("Copies and other work, in sum");
  output.table(rows);
}

// Each cell shows what takes most of its time.
void show_timeline(pop::Output& output, const Profile& profile) {
  constexpr char marks[] = "#><=-L";
  using Cell = std::array<double, sizeof marks - 1>;
  std::vector<std::vector<Cell>> streams;
  const double cell_ms = profile.ms / timeline_width;
  for (const Activity& bar : profile.timeline) {
    if (static_cast<size_t>(bar.stream) >= streams.size())
      streams.resize(bar.stream + 1, std::vector<Cell>(timeline_width));
    for (auto n = static_cast<size_t>(bar.start_ms / cell_ms);
         n < timeline_width && n * cell_ms < bar.end_ms; ++n) {
      streams[bar.stream][n][bar.kind] +=
          std::min(bar.end_ms, (n + 1) * cell_ms) - std::max(bar.start_ms, n * cell_ms);
    }
  }
  output.heading(
      concat("Timeline: ", in_ms(profile.ms), " in all, if the host's own code takes no time"));
  for (size_t stream = 0; stream < std::min(streams.size(), most_streams); ++stream) {
    std::string row;
    for (const Cell& cell : streams[stream]) {
      const auto most = std::max_element(cell.begin(), cell.end());
      row += *most > 0 ? marks[most - cell.begin()] : ' ';
    }
    output.say("  stream ", stream, stream < 10 ? "  |" : " |", row, '|');
  }
  if (streams.size() > most_streams) output.say("  and ", streams.size() - most_streams, " more");
  output.say(output.styled(
      pop::Style::dim,
      "  # kernel   > to the GPU   < to the host   = within the GPU   - fill   L library"));
}

}  // namespace

void show_profile(pop::Output& output, const Profile& profile) {
  output.heading(concat(
      "Predicted for the ", profile.gpu.name,
      profile.gpu.calibrated ? " (calibrated)" : " (from published figures, not calibrated)"));
  if (profile.timeline.empty()) output.say("The program launched no kernel, and copied nothing.");
  for (const KernelProfile& kernel : profile.kernels) show_kernel(output, kernel);
  show_transfers(output, profile);
  if (profile.timeline.size() > 1) show_timeline(output, profile);
  if (!profile.notes.empty()) output.say("");
  for (const std::string& note : profile.notes) output.say(note);
}

}  // namespace pop_emulator
