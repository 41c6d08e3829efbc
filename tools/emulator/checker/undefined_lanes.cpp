// A shuffle from a lane that takes no part gives an undefined value. That alone is no fault: the
// upper lanes of the usual reduction fetch such values, and nothing comes of them.
#include <algorithm>

#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/checker/rehearsal.hpp"
#include "tools/emulator/checker/session.hpp"
#include "tools/emulator/checker/watch.hpp"

namespace pop_emulator {
namespace {

struct Fetch {
  const void* pc;
  int thread, source;  // the thread by its number in the gang
  std::string name;
  const char* reason;
  CallStack stack = {};  // the shuffle may be in a helper
};

struct Lanes {
  std::vector<Fetch> fetches;     // the first of each shuffle in the code
  uint64_t value = 0;             // that a fetch gets,
  const void* only_at = nullptr;  // at one shuffle or at all
};

Lanes& lanes() {
  static Lanes& only = *new Lanes;
  return only;
}

std::optional<Clue> effect_of(const Rehearsal& rehearsal, const void* only_at) {
  std::optional<Clue> clue;
  lanes().only_at = only_at;
  for (const uint64_t value : absurd_values) {
    lanes().value = value;
    if (!clue) clue = rehearsal.differs();
  }
  lanes().value = 0;
  return clue;
}

Draft undefined_use(const Fetch& fetch, const Clue& effect) {
  Draft draft{
      Fault::shuffle,
      "a shuffle from a lane that takes no part",
      {{fetch.stack.empty() ? CallStack{fetch.pc} : fetch.stack,
        words(fetch.name, " asks for the value of lane ", fetch.source, ", ", fetch.reason)}},
      "What it gets is undefined, and the kernel uses it. Launch whole warps, and let idle "
      "lanes join in with a harmless value, such as 0 for a sum. Or use the value only if "
      "its lane has one."};
  if (!effect.where.empty()) draft.clues.push_back(effect);
  return draft;
}

}  // namespace

void forget_undefined_lanes() { lanes().fetches.clear(); }

uint64_t checker::undefined_value(const Thread& thread, int source) {
  Lanes& state = lanes();
  if (hot.rehearsing) return !state.only_at || state.only_at == thread.waits_at ? state.value : 0;
  const auto here = [&](const Fetch& fetch) { return fetch.pc == thread.waits_at; };
  if (std::any_of(state.fetches.begin(), state.fetches.end(), here)) return 0;
  const char* reason = !(running_block->warps[thread.warp()].existing >> source & 1)
                           ? "which this block does not have"
                       : thread.call.mask >> source & 1 ? "which has ended"
                                                        : "which the mask leaves out";
  state.fetches.push_back(
      {thread.waits_at, thread.number, source, thread_name(*running_block, thread), reason});
  return 0;
}

void checker::warp_call_returns(const Thread& thread) {
  for (Fetch& fetch : lanes().fetches) {
    if (fetch.thread == thread.number && fetch.stack.empty()) fetch.stack = call_stack();
  }
}

void judge_undefined_lanes(uint64_t gang, std::optional<Rehearsal>& rehearsal,
                           std::vector<Draft>& drafts) {
  const std::vector<Fetch> fetches = std::exchange(lanes().fetches, {});
  if (fetches.empty() || was_seen(Fault::shuffle, fetches[0].pc)) return;
  const auto cannot_tell = [&](const char* why) {
    leave_unchecked(words(watch->launch().kernel,
                          " shuffles from a lane that takes no part, "
                          "and ",
                          why, " to tell whether it uses the value."));
  };
  if (!Rehearsal::is_possible()) return cannot_tell("changes too much");

  rehearsal.emplace(gang);
  const std::optional<Clue> effect = effect_of(*rehearsal, nullptr);
  if (!effect) return;
  if (rehearsal->differs()) return cannot_tell("varies too much from run to run");  // by a clock
  const auto culprit = std::find_if(fetches.begin(), fetches.end(), [&](const Fetch& fetch) {
    return effect_of(*rehearsal, fetch.pc).has_value();
  });
  note_seen(Fault::shuffle, fetches[0].pc);
  drafts.push_back(undefined_use(culprit == fetches.end() ? fetches[0] : *culprit, *effect));
}

}  // namespace pop_emulator
