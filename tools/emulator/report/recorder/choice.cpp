#include "tools/emulator/report/recorder/choice.hpp"

#include <algorithm>

namespace pop_emulator::recorder {
namespace {

constexpr size_t most_kernels = 12;

// In nominal nanoseconds: see checker/budget.hpp. A small program is checked whole, and a launch
// that may be shown gets enough blocks for a race between neighbours.
constexpr int64_t skimming_at_first = 100'000'000, skimming_a_launch = 20'000'000;

std::string setting(const char* name) {
  const char* text = getenv(name);
  return text ? text : "";
}

}  // namespace

Choice::Choice()
    : launch_(setting("POP_EMULATOR_LAUNCH")),
      last_launch_(atoll(setting("POP_EMULATOR_SKIM").c_str())) {
  uint3 at{};
  if (sscanf(setting("POP_EMULATOR_BLOCK").c_str(), "%u,%u,%u", &at.x, &at.y, &at.z) == 3) {
    block_ = at;
  }
}

std::optional<int> Choice::slot_in(const Tape& tape) const {
  const Launch& shape = tape.past->shape;
  if (wanted_gang(shape) != tape.gang) return {};
  for (int slot = 0;; ++slot) {
    const uint3 at = block_in_gang(shape, tape.gang, slot);
    if (at.x == block_->x && at.y == block_->y && at.z == block_->z) return slot;
  }
}

std::optional<uint64_t> Choice::wanted_gang(const Launch& shape) const {
  const dim3 grid = shape.grid, size = shape.cooperative ? grid : shape.cluster;
  if (!block_ || block_->x >= grid.x || block_->y >= grid.y || block_->z >= grid.z) return {};
  const uint64_t row = uint64_t{block_->z} / size.z * (grid.y / size.y) + block_->y / size.y;
  return row * (grid.x / size.x) + block_->x / size.x;
}

bool Choice::takes(const Tape& tape) {
  const std::string& kernel = tape.past->kernel;
  const bool is_named = launch_ == kernel || launch_ == kernel.substr(0, kernel.find('<')) ||
                        launch_ == words(tape.launch);
  if (!launch_.empty() && !is_named) return false;
  return taken_.size() < most_kernels && taken_.insert(kernel).second;
}

uint64_t Choice::next_to_check(int64_t launch, uint64_t gang, uint64_t proposed) {
  const Launch& shape = watch->launch().shape;
  if (gang == 0) {
    const void* code = shape.function ? shape.function : reinterpret_cast<void*>(shape.run_thread);
    const bool is_first = begun_.insert(code).second;
    const bool by_number = atoll(launch_.c_str()) > 0;
    may_be_taken_ = by_number ? launch_ == words(launch) : is_first && taken_.size() < most_kernels;
    spent_before_ = hot.spent;
  }
  if (skims()) {
    const bool goes_on = hot.spent < skimming_at_first ||
                         (may_be_taken_ && hot.spent - spent_before_ < skimming_a_launch);
    proposed = goes_on ? gang : gangs_in(shape);
  }
  if (!may_be_taken_) return proposed;
  const uint64_t wanted = wanted_gang(shape).value_or(0);
  return wanted < gang ? proposed : std::min(proposed, wanted);
}

}  // namespace pop_emulator::recorder
