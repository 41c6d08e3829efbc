#include "tools/emulator/checker/budget.hpp"

#include <cuda_emulator.h>

#include <algorithm>
#include <map>
#include <set>

#include "tools/emulator/checker/session.hpp"
#include "tools/emulator/checker/watch.hpp"

namespace pop_emulator {

std::atomic<uint64_t> gangs_begun;

struct KernelShare {
  std::string name;
  uint64_t blocks = 0, checked = 0;
  std::set<uint64_t> grids;
};

namespace {

constexpr uint64_t least_blocks = 64;  // of each kernel
constexpr size_t most_cell_bytes = size_t{3} << 29;

// One launch may take this share of the budget. Once the check is partial anyway, all further
// launches together get the second share.
constexpr double share_of_one_launch = 2.0 / 3, share_once_partial = 0.05;

struct Shares {
  std::map<const void*, KernelShare> kernels;
  int64_t partial_since = -1;
};

Shares& shares() {
  static Shares& only = *new Shares;
  return only;
}

}  // namespace

Budget::Budget(const Launch& launch)
    : gangs_(gangs_in(launch)),
      blocks_each_(blocks_per_gang(launch)),
      kernel_(shares().kernels[launch.function ? launch.function
                                               : reinterpret_cast<const void*>(launch.run_thread)]),
      new_shape_(kernel_.grids.insert(volume(launch.grid)).second),
      spent_before_(hot.spent),
      memory_before_(Shadow::cell_bytes_in_use()) {}

Budget::~Budget() {
  if (checked_ == 0 && !sampling_) return;  // it was stopped, and says so itself
  if (kernel_.name.empty()) kernel_.name = watch->launch().kernel;
  kernel_.blocks += (sampling_ ? gangs_ : checked_) * blocks_each_;
  kernel_.checked += checked_ * blocks_each_;
}

bool Budget::can_afford_rest(uint64_t gang) const {
  const double budget = options().check_budget * 1e9;
  const double to_come = gang == 0 ? 0 : static_cast<double>(gangs_ - gang) / gang;
  const double spent = hot.spent - spent_before_;
  const double memory = Shadow::cell_bytes_in_use();
  const double end =
      shares().partial_since < 0 ? budget : shares().partial_since + share_once_partial * budget;
  // The first blocks of a launch touch far more that is new than later ones do.
  const double memory_to_come = gang < gangs_ / 16 ? 0 : (memory - memory_before_) * to_come;
  return spent * (1 + to_come) <= share_of_one_launch * budget &&
         hot.spent + spent * to_come <= end && memory + memory_to_come / 2 <= most_cell_bytes;
}

// A sample is the first blocks, the last, and some spread evenly between them.
uint64_t Budget::next_to_check(uint64_t gang) {
  if (options().check_budget == 0) return gang;
  const uint64_t so_far = kernel_.checked + checked_ * blocks_each_;
  if (!sampling_ && (so_far < least_blocks / 2 || can_afford_rest(gang))) return gang;
  sampling_ = true;

  uint64_t wanted =
      (least_blocks - std::min(so_far, least_blocks) + blocks_each_ - 1) / blocks_each_;
  if (wanted == 0 && (checked_ > 0 || new_shape_)) wanted = 1;
  const uint64_t next =
      wanted == 0 ? gangs_ : gang + std::max<uint64_t>((gangs_ - gang) / wanted, 1) - 1;
  if (next > gang && shares().partial_since < 0) shares().partial_since = hot.spent;
  return next;
}

void tell_of_sampling() {
  std::set<std::string> sentences;  // in an order that does not depend on addresses
  for (const auto& [function, kernel] : shares().kernels) {
    if (kernel.checked == kernel.blocks) continue;
    const double percent = 100.0 * kernel.checked / kernel.blocks;
    char share[32];
    snprintf(share, sizeof share, percent < 0.1 ? "under 0.1%%" : "%.1f%%",
             std::min(percent, 99.9));
    sentences.insert(words(kernel.name, " was checked in ", kernel.checked, " of its ",
                           kernel.blocks, " blocks (", share,
                           "). --check all checks every block."));
  }
  for (const std::string& sentence : sentences) leave_unchecked(sentence);
  if (sentences.empty() && shares().partial_since >= 0) {
    leave_unchecked("Only a sample of the last launch's blocks was checked.");
  }
}

}  // namespace pop_emulator
