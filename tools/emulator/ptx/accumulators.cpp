#include "tools/emulator/ptx/accumulators.hpp"

#include "tools/emulator/checker/watch.hpp"
#include "tools/emulator/ptx/spaces.hpp"

namespace pop_emulator::ptx {
namespace {

struct Stretch {  // of accumulators that are neighbours
  const char *begin, *end;
  const void* wgmma;  // the last that used them
  int group;          // that wgmma's

  const void* touched_at = nullptr;  // after the wait, and with no fence since

  bool overlaps(const char* from, const char* to) const { return from < end && begin < to; }
};

struct Accumulators {  // of one thread
  std::vector<Stretch> stretches;
  int committed = 0, awaited = 0;  // groups
  bool fenced = false;             // ever
};

struct AllAccumulators {
  std::vector<Accumulators> of_thread{running_block->gang.size() *
                                      size_t(numbers_per_block(*running_block->launch))};
};

Accumulators& accumulators_of_thread() {
  return running_block->gang.meetings().kept<AllAccumulators>().of_thread[current_thread().number];
}

void guard_stack_if_needed(const Accumulators& own) {
  const auto untouched = [](const Stretch& stretch) { return !stretch.touched_at; };
  current_thread().guard_stack(std::any_of(own.stretches.begin(), own.stretches.end(), untouched)
                                   ? check_accumulators
                                   : nullptr);
}

void report_early_access(const Accumulators& own, const Stretch& stretch, Touch touch,
                         const void* pc) {
  if (!first_time(Fault::missing_wait, pc, stretch.wgmma)) return;
  Draft draft{
      Fault::missing_wait,
      "an accumulator of a wgmma that may not be over",
      {{call_stack(), words(current_thread_name(), " ", verb(touch), " it")},
       {{stretch.wgmma}, "this wgmma may still be writing it"}},
      stretch.group == own.committed
          ? "The wgmma is in no group yet, and a wait covers only groups. Put "
            "wgmma.commit_group after it, and then wgmma.wait_group."
          : "Put wgmma.wait_group before this line. wait_group N leaves the newest N groups "
            "in flight, so the last one needs a 0.",
      2};
  draft.memory = &own;
  report(std::move(draft));
}

void report_missing_fence(const Call& call, const void* touched_at) {
  if (!first_time(Fault::missing_fence, call.pc())) return;
  Draft draft{Fault::missing_fence,
              "a wgmma without a wgmma.fence",
              {{call_stack(), current_thread_name() + " starts it"}},
              "wgmma reaches its registers by a way of its own. It needs a wgmma.fence before the "
              "first one, and again after other instructions have used its accumulators."};
  if (touched_at)
    draft.clues.push_back({{touched_at}, "it used an accumulator here, with no fence since"});
  report(std::move(draft));
}

void add_stretch(const Call& call, Accumulators& own, const char* begin, const char* end) {
  const auto replaced = [&](const Stretch& old) {
    if (old.overlaps(begin, end) && old.touched_at) report_missing_fence(call, old.touched_at);
    return begin <= old.begin && old.end <= end;
  };
  own.stretches.erase(std::remove_if(own.stretches.begin(), own.stretches.end(), replaced),
                      own.stretches.end());
  own.stretches.push_back({begin, end, call.pc(), own.committed});
}

}  // namespace

void accumulators_fenced() {
  Accumulators& own = accumulators_of_thread();
  own.fenced = true;
  const auto is_over = [&](const Stretch& stretch) { return stretch.group < own.awaited; };
  own.stretches.erase(std::remove_if(own.stretches.begin(), own.stretches.end(), is_over),
                      own.stretches.end());
  guard_stack_if_needed(own);
}

void accumulators_in_flight(const Machine& machine, const Slots& accumulators) {
  Accumulators& own = accumulators_of_thread();
  if (!std::exchange(own.fenced, true)) report_missing_fence(machine.call, nullptr);
  const char *begin = nullptr, *end = nullptr;
  for (const Slot slot : accumulators) {
    if (slot >= most_operands || !(machine.roles[slot] & ptx_written)) continue;
    const char* const variable = as_pointer(machine.arguments[slot]);
    if (variable != end) {
      if (begin) add_stretch(machine.call, own, begin, end);
      begin = variable;
    }
    end = variable + 4;
  }
  if (begin) add_stretch(machine.call, own, begin, end);
  guard_stack_if_needed(own);
}

void accumulators_committed() { ++accumulators_of_thread().committed; }

void accumulators_awaited(int pending_groups) {
  Accumulators& own = accumulators_of_thread();
  own.awaited = std::max(own.awaited, own.committed - pending_groups);
}

void check_accumulators(const void* address, size_t size, Touch touch, const void* pc) {
  Accumulators& own = accumulators_of_thread();
  const char* const from = static_cast<const char*>(address);
  for (Stretch& stretch : own.stretches) {
    if (!stretch.overlaps(from, from + size) || stretch.touched_at) continue;
    if (stretch.group >= own.awaited) return report_early_access(own, stretch, touch, pc);
    stretch.touched_at = pc;
    guard_stack_if_needed(own);
  }
}

}  // namespace pop_emulator::ptx
