// The microbenchmarks. Each function measures one group of figures of a GPU file, under the names
// that docs/reference/gpus.md explains.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "common/runtime.hpp"

namespace pop::calibrate {

using Figures = std::vector<std::pair<std::string, double>>;

// Several times the largest L2 cache, so that what is read from an array this long comes from DRAM.
constexpr int64_t array_bytes = int64_t{512} << 20;

struct Gpu : DeviceProperties {
  void* array = nullptr;  // two arrays in its memory, for any benchmark to use
  void* other_array = nullptr;
  double hertz = 0;

  // From a rate of the whole GPU for each second, that of one SM for each cycle.
  double per_cycle(double per_second) const { return per_second / hertz / sm_count; }
};

double clock_hertz(const Gpu& gpu);

Figures sm_limits(const Gpu& gpu);
Figures dram_rates(const Gpu& gpu);
Figures l2_rates(const Gpu& gpu);
Figures l1_rates(const Gpu& gpu);
Figures arithmetic_rates(const Gpu& gpu);
Figures latencies(const Gpu& gpu);
Figures mma_rates(const Gpu& gpu);
Figures wgmma_rates(const Gpu& gpu);  // only for sm_90
Figures global_atomic_rates(const Gpu& gpu);
Figures shared_atomic_rates(const Gpu& gpu);
Figures launch_costs(const Gpu& gpu);
Figures copy_costs(const Gpu& gpu);

}  // namespace pop::calibrate
