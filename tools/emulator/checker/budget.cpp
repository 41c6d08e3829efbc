#include "tools/emulator/checker/budget.hpp"

#include <cuda_emulator.h>

#include <algorithm>
#include <map>
#include <set>

#include "tools/emulator/checker/rehearsal.hpp"
#include "tools/emulator/checker/repeats.hpp"
#include "tools/emulator/checker/session.hpp"
#include "tools/emulator/checker/watch.hpp"

namespace pop_emulator {

std::atomic<uint64_t> gangs_begun;

struct KernelShare {
  std::string name;
  uint64_t blocks = 0, checked = 0;
  int64_t spent = 0, last_gang_cost = 0;
  bool given_up = false;
  std::set<uint64_t> grids;
};

namespace {

constexpr uint64_t least_blocks = 64;  // of each kernel
constexpr size_t most_cell_bytes = size_t{3} << 29;

// One launch may take this share of the budget. Once the check is partial anyway, all further
// launches together get the second share.
constexpr double share_of_one_launch = 2.0 / 3, share_once_partial = 0.05;

// A kernel's sample has fewer blocks if they would cost more than this.
double most_for_sample() { return std::max(options().check_budget / 4, 0.25) * 1e9; }

struct Shares {
  std::map<const void*, KernelShare> kernels;
  int64_t partial_since = -1;
  int64_t give_up_at = INT64_MAX;  // for the running gang
  uint64_t effects_before = 0;     // likewise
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
  shares().give_up_at = INT64_MAX;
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

bool Budget::needs_sample(uint64_t gang) const {
  if (options().check_budget == 0) return false;
  const bool has_first_half = kernel_.checked + checked_ * blocks_each_ >= least_blocks / 2 ||
                              kernel_.spent >= most_for_sample() / 2;
  return sampling_ || kernel_.given_up || (has_first_half && !can_afford_rest(gang));
}

uint64_t Budget::sample_to_come() const {
  const uint64_t so_far = std::min(kernel_.checked + checked_ * blocks_each_, least_blocks);
  const uint64_t lacking = (least_blocks - so_far + blocks_each_ - 1) / blocks_each_;
  const double affordable =
      std::max(most_for_sample() - kernel_.spent, 0.0) / (kernel_.last_gang_cost + 1);
  const bool wants_last = (checked_ > 0 || new_shape_) && !kernel_.given_up &&
                          kernel_.last_gang_cost < most_for_sample() / 2;
  return std::max<uint64_t>(std::min<double>(lacking, affordable), wants_last);
}

bool Budget::is_spent() const {
  return shares().partial_since >= 0 && needs_sample(0) && sample_to_come() == 0;
}

// A sample is the first blocks, the last, and some spread evenly between them.
uint64_t Budget::next_to_check(uint64_t gang) {
  if (!needs_sample(gang)) return gang;
  sampling_ = true;

  const uint64_t wanted = sample_to_come();
  const uint64_t next =
      wanted == 0 ? gangs_ : gang + std::max<uint64_t>((gangs_ - gang) / wanted, 1) - 1;
  if (next > gang && shares().partial_since < 0) shares().partial_since = hot.spent;
  return next;
}

bool Budget::gangs_are_long() const { return kernel_.last_gang_cost > 1'000'000; }

void Budget::gang_begins(uint64_t gang) {
  spent_before_gang_ = hot.spent;
  shares().give_up_at = INT64_MAX;
  if (options().check_budget == 0 || kernel_.given_up) return;  // then a report asks for this gang
  const double left = shares().partial_since < 0 ? options().check_budget * 1e9 - hot.spent : 0;
  shares().give_up_at = hot.spent + std::max(most_for_sample(), left / (gangs_ - gang));
  shares().effects_before = effects_outside_memory;
}

void Budget::note_cost_of_gang() {
  kernel_.last_gang_cost = hot.spent - spent_before_gang_;
  kernel_.spent += kernel_.last_gang_cost;
}

void Budget::gang_was_checked() {
  note_cost_of_gang();
  ++checked_;
}

void Budget::gang_was_given_up() {
  note_cost_of_gang();
  kernel_.given_up = true;
}

void give_up_gang_if_due() {
  if (hot.spent < shares().give_up_at || hot.rehearsing || hot.counting) return;
  if (!Rehearsal::is_possible() || effects_outside_memory != shares().effects_before) return;
  settle_write();
  undo_writes_of_gang();
  running_block->stop(gang_given_up);
}

void tell_of_sampling() {
  std::set<std::string> sentences;  // in an order that does not depend on addresses
  for (const auto& [function, kernel] : shares().kernels) {
    if (kernel.checked == kernel.blocks) continue;
    if (kernel.checked == 0) {
      sentences.insert(words(kernel.name,
                             " was checked only in the start of its first block, which "
                             "runs too long. --check all checks every block."));
      continue;
    }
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
