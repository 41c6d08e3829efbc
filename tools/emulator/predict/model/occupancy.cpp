// How many blocks does an SM hold at once? As many as its scarcest resource allows.
#include <algorithm>

#include "tools/emulator/predict/model/model.hpp"

namespace pop_emulator::profiler {
namespace {

int rounded_up(double amount, int unit) {
  return static_cast<int>(std::ceil(amount / unit)) * unit;
}

}  // namespace

Occupancy occupancy_of(const GpuFigures& gpu, int threads, size_t dynamic_bytes,
                       const Resources& resources) {
  const int warps = rounded_up(threads, warpSize) / warpSize;
  const int shared_bytes = resources.static_shared_bytes + static_cast<int>(dynamic_bytes);

  // Each scheduler has a quarter of the registers, and hands them to a warp 256 at a time.
  const int registers_of_a_warp = rounded_up(resources.registers * warpSize, 256);
  const int warps_by_registers =
      schedulers * (static_cast<int>(gpu.sm.registers) / schedulers / registers_of_a_warp);
  const int shared_of_a_block =
      rounded_up(shared_bytes + gpu.sm.reserved_shared_bytes, gpu.architecture < 80 ? 256 : 128);

  const std::pair<int, const char*> limits[] = {
      {static_cast<int>(gpu.sm.warps) / warps, "warps"},
      {static_cast<int>(gpu.sm.blocks), "blocks"},
      {warps_by_registers / warps, "registers"},
      {static_cast<int>(gpu.sm.shared_bytes) / std::max(shared_of_a_block, 1), "shared memory"}};
  const auto [blocks, limiter] = *std::min_element(
      limits, std::end(limits), [](const auto& a, const auto& b) { return a.first < b.first; });

  Occupancy occupancy;
  occupancy.blocks_per_sm = blocks;
  occupancy.limiter = limiter;
  occupancy.theoretical = blocks * warps / gpu.sm.warps;
  occupancy.registers = resources.registers;
  occupancy.registers_estimated = resources.estimated;
  occupancy.spilled_bytes = resources.spilled_bytes;
  occupancy.shared_bytes = shared_bytes;
  return occupancy;
}

double Placement::blocks_at_once() const {
  return std::clamp<double>(occupancy.blocks_per_sm, 1, blocks_on_busiest_sm());
}

double Placement::l1_bytes() const {
  const double shared = blocks_at_once() * (occupancy.shared_bytes + gpu.sm.reserved_shared_bytes);
  return std::max(gpu.sm.l1_bytes - shared, gpu.sm.l1_bytes - gpu.sm.shared_bytes);
}

}  // namespace pop_emulator::profiler
