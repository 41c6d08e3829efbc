#include "tools/emulator/predict/model/lines.hpp"

#include <algorithm>

#include "tools/emulator/checker/source_lines.hpp"

namespace pop_emulator::profiler {
namespace {

// A function that does nothing but one asm statement says less than the line that calls it.
std::vector<bool> find_wrappers(const Program& program) {
  std::vector<bool> wrappers;
  for (const Context& context : program.contexts)
    wrappers.push_back(context.depth > 1 && context.has_ptx);
  std::vector<const void*> first_deed(wrappers.size());
  for (const Site& site : program.sites) {
    if (site.deed == Deed::step) continue;
    if (!first_deed[site.context]) first_deed[site.context] = site.pc;
    if (first_deed[site.context] != site.pc) wrappers[site.context] = false;
  }
  return wrappers;
}

// The innermost line that is in the kernel's own file.
SourceLine line_of(const Program& program, const Place& place, const std::vector<bool>& wrappers) {
  uint32_t context = program.sites[place.site].context;
  const void* pc = place.pc;
  if (wrappers[context]) {
    pc = program.contexts[context].called_at;
    context = program.contexts[context].parent;
  }
  const SourceLine kernel = source_line({program.kernel_pc});
  for (const SourceLine& line : source_lines(program.call_stack(pc, context))) {
    if (line.file == kernel.file) return line;
  }
  return kernel;
}

}  // namespace

Traffic traffic_of(const Demand& demand) {
  Traffic traffic;
  traffic.instructions = demand.all_instructions();
  traffic.flops = demand.flops;
  for (int type = 0; type < 6; ++type)
    traffic.tensor_flops += demand.mma_flops[type] + demand.wgmma_flops[type];
  traffic.requests = demand.requests;
  traffic.sectors = demand.sectors;
  traffic.fewest_sectors = demand.fewest_sectors;
  traffic.l2_bytes =
      sector * (demand.l2_reads.sectors + demand.l2_writes.sectors + demand.atomic_sectors);
  for (const Demand::Flow& flow : {demand.dram_reads, demand.dram_writes}) {
    traffic.dram_bytes += sector * (flow.sectors + flow.lone_sectors);
  }
  traffic.shared_requests = demand.shared_requests;
  traffic.bank_conflicts = demand.bank_conflicts;
  traffic.atomics = demand.atomic_lanes;
  return traffic;
}

std::vector<LineCost> cost_by_line(const Program& program, const std::vector<Place>& places,
                                   const Bounds& weights,
                                   const std::function<Bounds(const Demand&)>& bounds_of) {
  std::vector<const void*> pcs = {program.kernel_pc};
  for (const Place& place : places) pcs.push_back(place.pc);
  for (const Context& context : program.contexts) pcs.push_back(context.called_at);
  look_up_lines(pcs);

  const std::vector<bool> wrappers = find_wrappers(program);
  std::vector<Demand> demands;  // by the line's number
  for (const Place& place : places)
    grown_to(demands, line_of(program, place, wrappers).line).add(place.demand);

  Bounds totals{};
  for (const Demand& demand : demands) {
    const Bounds own = bounds_of(demand);
    for (int n = 0; n < bound_count; ++n) totals[n] += own[n];
  }
  std::vector<LineCost> lines;
  double all = 0;
  for (const Demand& demand : demands) {
    Bounds parts = bounds_of(demand);
    LineCost line{traffic_of(demand), source_line({program.kernel_pc}).file,
                  static_cast<int>(&demand - demands.data())};
    for (int n = 0; n < bound_count; ++n)
      line.share += parts[n] = totals[n] > 0 ? weights[n] * parts[n] / totals[n] : 0;
    line.bound = static_cast<Bound>(std::max_element(parts.begin(), parts.end()) - parts.begin());
    all += line.share;
    if (line.share > 0) lines.push_back(line);
  }
  for (LineCost& line : lines) line.share /= all;
  std::sort(lines.begin(), lines.end(), [](auto& a, auto& b) { return a.share > b.share; });
  return lines;
}

}  // namespace pop_emulator::profiler
