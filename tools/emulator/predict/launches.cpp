#include "tools/emulator/predict/launches.hpp"

#include <algorithm>

#include "tools/emulator/checker/source_lines.hpp"
#include "tools/emulator/runtime/passes.hpp"

namespace pop_emulator::profiler {
namespace {

constexpr size_t most_traces_of_a_shape = 48;
constexpr int64_t most_effort_for_a_shape = 40;
constexpr double most_steps_to_make_up = 3e9;

bool operator==(dim3 a, dim3 b) { return a.x == b.x && a.y == b.y && a.z == b.z; }

// What a kernel launches is in that kernel's pass already.
Launch in_checked_pass(const Launch& launch) {
  return runs_task_of_kernel() ? launch : in_pass(Pass::checked, launch).value_or(launch);
}

template <class Visit>
void for_each_pointer(const Launch& launch, const Visit& visit) {
  for (size_t at = 0; at + sizeof(void*) <= launch.argument_bytes; at += sizeof(void*)) {
    const void* pointer;
    memcpy(&pointer, static_cast<const char*>(launch.arguments) + at, sizeof pointer);
    if (const Region* region = region_near(pointer)) visit(at, *region);
  }
}

std::vector<uint32_t> arguments_of(const Launch& launch) {
  std::vector<uint32_t> arguments(launch.argument_bytes / 4 + 1);
  memcpy(arguments.data(), launch.arguments, launch.argument_bytes);
  for_each_pointer(
      launch, [&](size_t at, const Region&) { arguments[at / 4] = arguments[at / 4 + 1] = 1; });
  return arguments;
}

bool uses(const Sample& sample, const Region& array, bool to_write) {
  return std::any_of(sample.program.sites.begin(), sample.program.sites.end(),
                     [&](const Site& site) {
                       return site.region == &array &&
                              (to_write ? site.writes() : !site.writes() || site.is_atomic());
                     });
}

int static_shared_bytes(const Program& program) {
  std::vector<const Region*> arrays;
  size_t bytes = 0;
  for (const Site& site : program.sites) {
    if (!site.in(Space::shared) || site.region->dynamic || site.region->home) continue;
    if (std::count(arrays.begin(), arrays.end(), site.region)) continue;
    bytes += arrays.emplace_back(site.region)->bytes;
  }
  return static_cast<int>(bytes);
}

}  // namespace

bool Launches::is_invalid(const void* address) const {
  const Region* const region = region_near(address);
  return region && std::any_of(invalid_.begin(), invalid_.end(),
                               [&](const Invalid& i) { return i.array == region->begin; });
}

void Launches::set_valid(const char* array, bool valid, std::optional<KernelTask> maker) {
  const auto is_it = [&](const Invalid& each) { return each.array == array; };
  invalid_.erase(std::remove_if(invalid_.begin(), invalid_.end(), is_it), invalid_.end());
  if (!valid) invalid_.push_back({array, std::move(maker)});
}

void Launches::overwritten(const Span& span, bool with_valid_data) {
  const Region* const region = region_near(span.begin);
  if (!region) return;
  ++versions_[hash_of(number_of(region->begin), 0)];
  const bool whole = 2 * span.extent() > region->bytes;
  set_valid(region->begin, with_valid_data && (whole || !is_invalid(span.begin)));
}

Launches::Shape& Launches::shape_of(const Launch& launch) {
  for (Shape& shape : shapes_) {
    const Launch& other = shape.launch;
    if (other.function == launch.function && other.run_thread == launch.run_thread &&
        other.grid == launch.grid && other.block == launch.block &&
        other.cluster == launch.cluster && other.shared_bytes == launch.shared_bytes) {
      return shape;
    }
  }
  return shapes_.emplace_back(Shape{launch, {}, std::vector<int>(launch.argument_bytes / 4 + 1)});
}

uint64_t Launches::data_of(const Launch& launch) {
  uint64_t data = 1;
  for_each_pointer(launch, [&](size_t, const Region& array) {
    data = hash_of(data, number_of(array.begin), versions_[hash_of(number_of(array.begin), 0)]);
  });
  return data | 1;
}

const Launches::Traced* Launches::find_like(const Shape& shape, const Launch& launch,
                                            const PredictOptions& options) {
  const Arguments arguments = arguments_of(launch);
  const uint64_t data = data_of(launch);
  const Traced* nearest = nullptr;
  double least_distance = 0;
  for (const Traced& traced : shape.traced) {
    if (options.lines && traced.known->profile.lines.empty()) continue;
    double distance = traced.data && traced.data != data && shape.harmless.back() < 2 ? 1e-3 : 0;
    for (size_t n = 0; n < arguments.size(); ++n) {
      const double ours = arguments[n], theirs = traced.arguments[n];
      if (ours != theirs && shape.harmless[n] < 2)
        distance += std::abs(ours - theirs) / (ours + theirs);
    }
    if (!nearest || distance < least_distance) nearest = &traced, least_distance = distance;
  }
  const bool has_had_enough = shape.traced.size() >= most_traces_of_a_shape ||
                              shape.steps > most_effort_for_a_shape * options.effort;
  return least_distance == 0 || has_had_enough ? nearest : nullptr;
}

// Inputs are often made by a kernel. If such data steers a later one, we run the first after all.
bool Launches::make_up_for_skipped(const Sample& sample) {
  bool any = false;
  for (const Site& site : sample.program.sites) {
    const auto found = std::find_if(invalid_.begin(), invalid_.end(), [&](const Invalid& each) {
      return site.touches_memory() && each.array == site.region->begin && each.maker;
    });
    if (found == invalid_.end()) continue;
    const KernelTask maker = *found->maker;
    const std::optional<Launch> quick = in_pass(Pass::optimised, maker.launch);
    if (!quick || run_whole(*quick, true) != cudaSuccess) continue;
    const auto is_made = [&](const Invalid& each) {
      return each.maker && each.maker->arguments == maker.arguments;
    };
    invalid_.erase(std::remove_if(invalid_.begin(), invalid_.end(), is_made), invalid_.end());
    any = true;
  }
  return any;
}

Resources Launches::resources_of(const void* kernel, const PredictOptions& options) const {
  if (options.compiled) {
    if (const CompiledKernel* found = options.compiled(symbol_around(kernel))) {
      return {found->registers, false, found->spilled_bytes, found->shared_bytes};
    }
  }
  return {32};  // the most that never limit occupancy
}

Launches::Known Launches::describe(const Sample& sample, const Launch& launch,
                                   const PredictOptions& options) const {
  const Program& program = sample.program;
  Resources resources = resources_of(program.kernel_pc, options);
  if (resources.estimated) {
    resources.registers = estimate_registers(sample, static_cast<int>(volume(launch.block)));
    resources.static_shared_bytes = static_shared_bytes(program);
  }
  Known known{predict_launch(sample, launch, resources, gpu_, false, options.lines),
              {},
              predict_launch(sample, launch, resources, gpu_, true, false).running_ms};
  KernelProfile& profile = known.profile;
  const bool is_named = !program.kernel.name || strstr(launch.name, program.kernel.name);
  profile.kernel = is_named ? launch.name : program.kernel.name;
  profile.grid = {launch.grid.x, launch.grid.y, launch.grid.z};
  profile.block = {launch.block.x, launch.block.y, launch.block.z};
  profile.blocks_traced = static_cast<int64_t>(sample.blocks.size());
  profile.cut_short = sample.cut_short;
  for (const Path& path : sample.paths) {
    profile.depends_on_skipped_data |= path.steered_by_invalid;
    profile.unread_code += path.lost;
  }

  const GangTrace& failed = sample.failed;
  if (profile.occupancy.blocks_per_sm == 0) {
    known.failure = words("A block of ", profile.kernel, " needs more ", profile.occupancy.limiter,
                          " than an SM of the ", gpu_.name, " has.");
  } else if (sample.paths.empty() && !failed.error) {
    known.failure =
        words(profile.kernel, " was not compiled for the checker, and cannot be traced.");
  } else if (failed.error) {
    const SourceLine at = options.lines ? source_line(failed.failed_at) : SourceLine{};
    known.failure = words(at.line ? words(at.file, ":", at.line, ": ") : "", "in ", profile.kernel,
                          ", a thread ", failed.failure, ".");
    const auto is_skipped = [&](const Site& site) {
      return site.is_global() && is_invalid(site.region->begin);
    };
    const bool may_be_ours =
        !failed.whole || std::any_of(program.sites.begin(), program.sites.end(), is_skipped);
    if (may_be_ours && failed.fault != Fault::instruction) {
      known.failure.clear();
      profile.depends_on_skipped_data = profile.cut_short = true;
    }
  }
  return known;
}

Launches::Traced Launches::trace(Shape& shape, const Launch& launch,
                                 const PredictOptions& options) {
  const Sample sample = sample_launch(in_checked_pass(launch), options.effort,
                                      [&](const Region& array) { return is_invalid(array.begin); });
  shape.steps += sample.steps;
  if (sample.failed.error == cudaErrorInvalidClusterSize) return {};

  const Known known = describe(sample, launch, options);
  if (known.profile.depends_on_skipped_data && make_up_for_skipped(sample))
    return trace(shape, launch, options);
  Traced traced{arguments_of(launch), nullptr, 0, {}};
  for (const Path& path : sample.paths) {
    if (path.steered_by_memory) traced.data = data_of(launch);
  }
  for_each_pointer(launch, [&](size_t at, const Region& array) {
    if (uses(sample, array, true)) traced.outputs.push_back(at);
  });

  bool reads_any = false, reads_invalid = false;
  double steps = 0;
  for (SiteId id = 0; id < sample.visits.size(); ++id) {
    const Site& site = sample.program.sites[id];
    const bool reads = site.is_global() && (!site.writes() || site.is_atomic());
    reads_any |= reads;
    reads_invalid |= reads && is_invalid(site.region->begin);
    steps += sample.lane_visits[id];
  }
  std::optional<KernelTask> maker;
  if (!reads_any && !runs_task_of_kernel() && steps < most_steps_to_make_up) maker.emplace(launch);
  for (const Site& site : sample.program.sites) {
    const bool is_valid = sample.complete && !reads_invalid;
    if (site.is_global() && site.writes() && !is_valid) set_valid(site.region->begin, false, maker);
  }
  traced.is_small = sample.complete && !reads_invalid && sample.steps < options.effort / 4;

  // If the time is that of an earlier launch, what differs between the two has not mattered.
  for (const Traced& earlier : shape.traced) {
    const KernelProfile& profile = earlier.known->profile;
    if (std::abs(earlier.known->running_ms / known.running_ms - 1) > 0.01 ||
        profile.lines.empty() != known.profile.lines.empty() ||
        profile.depends_on_skipped_data != known.profile.depends_on_skipped_data ||
        earlier.known->failure != known.failure) {
      continue;
    }
    for (size_t n = 0; n < traced.arguments.size(); ++n)
      shape.harmless[n] += traced.arguments[n] != earlier.arguments[n];
    shape.harmless.back() += traced.data != earlier.data;
    traced.known = earlier.known;
    return traced;
  }
  traced.known = &known_.emplace_back(known);
  return traced;
}

Launches::Answer Launches::predict(const Launch& launch, const PredictOptions& options) {
  Shape& shape = shape_of(launch);
  const Known* const known = recall_or_trace(shape, launch, options);
  if (!known) return {};
  const std::string arguments(static_cast<const char*>(launch.arguments), launch.argument_bytes);
  const std::string last = std::exchange(shape.last_arguments, arguments);
  std::vector<const Region*> arrays;
  double bytes = 0;
  for_each_pointer(launch, [&](size_t, const Region& array) {
    if (std::count(arrays.begin(), arrays.end(), &array)) return;
    bytes += static_cast<double>(arrays.emplace_back(&array)->bytes);
  });
  const bool moves_on = !last.empty() && last != arguments && bytes > gpu_.l2.bytes;
  return {known, moves_on ? known->moving_on_ms : known->running_ms};
}

const Launches::Known* Launches::recall_or_trace(Shape& shape, const Launch& launch,
                                                 const PredictOptions& options) {
  const Traced* const like = find_like(shape, launch, options);
  if (!like) {
    Traced traced = trace(shape, launch, options);
    return traced.known ? shape.traced.emplace_back(std::move(traced)).known : nullptr;
  }
  // A program's host code may well look at what small launches compute.
  const bool runs =
      options.whole_program && like->is_small && invalid_.empty() && ++small_runs_ < 2000;
  if (runs && run_whole(in_checked_pass(launch), false) == cudaSuccess) return like->known;
  for_each_pointer(launch, [&](size_t at, const Region& array) {
    if (std::count(like->outputs.begin(), like->outputs.end(), at)) set_valid(array.begin, false);
  });
  return like->known;
}

}  // namespace pop_emulator::profiler
