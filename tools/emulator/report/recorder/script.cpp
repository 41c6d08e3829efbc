#include "tools/emulator/report/recorder/script.hpp"

#include <algorithm>
#include <set>

#include "tools/emulator/checker/source_lines.hpp"

namespace pop_emulator::recorder {
namespace {

// Of a whole block, so that it takes a few megabytes of a page at most.
constexpr size_t most_steps = 24'000, most_addresses = 400'000;

using Lanes = std::vector<const Deed*>;

// Lanes that have parted ways meet again where their branches join, as in checker/counter.cpp. One
// at a barrier waits for all others.
bool is_sooner(const Deed& a, const Deed& b) {
  const auto rank = [](const Deed& deed) {
    return deed.kind == Deed::barrier || deed.kind == Deed::fault ? 2 : deed.kind == Deed::step;
  };
  if (rank(a) != rank(b)) return rank(a) < rank(b);
  if (a.kind == Deed::step && a.value != b.value) return a.value > b.value;
  return a.pc < b.pc;
}

bool is_alike(const Deed& a, const Deed& b) {
  if (a.pc != b.pc || a.kind != b.kind || a.detail != b.detail) return false;
  return a.is_access() ? a.array == b.array && a.in_bulk == b.in_bulk : a.value == b.value;
}

bool only_passes(const Deed& deed) { return deed.kind == Deed::step || deed.kind == Deed::passes; }

// Knows the calls that are under way, so that a step within a library's header has a line too.
class Places {
 public:
  explicit Places(std::vector<std::vector<SourceLine>>& all) : all_(all) {}

  void warp_begins() { calls_.clear(); }

  int of(const Deed& deed) {
    if (deed.kind == Deed::step) {
      while (!calls_.empty() && calls_.back().depth >= deed.value) calls_.pop_back();
      calls_.push_back({deed.value, lengthen(deed.pc), lengthen(deed.detail)});
    }
    // A function may have returned since the last step. Its caller's code then lies next to the pc.
    const void* const pc = lengthen(deed.pc);
    while (deed.kind != Deed::step && calls_.size() > 1 && calls_.back().has_returned_to(pc)) {
      calls_.pop_back();
    }
    CallStack stack{pc};
    for (auto call = calls_.rbegin(); call != calls_.rend(); ++call) stack.push_back(call->caller);
    const auto [known, is_new] = by_stack_.try_emplace(stack);
    if (is_new) known->second = number_of(source_lines(stack));
    return known->second;
  }

 private:
  struct CallUnderWay {
    uintptr_t depth;
    const void *last_step, *caller;

    // Code runs forward from a step. So the pc belongs to whichever lies closer before it.
    bool has_returned_to(const void* pc) const {
      const auto since = [&](const void* start) {
        return reinterpret_cast<uintptr_t>(pc) - reinterpret_cast<uintptr_t>(start);
      };
      return since(caller) < since(last_step);
    }
  };

  int number_of(const std::vector<SourceLine>& lines) {
    std::string key;
    for (const SourceLine& at : lines) key += words(at.file, ":", at.line, " ");
    const auto [known, is_new] = by_lines_.try_emplace(key, all_.size());
    if (is_new) all_.push_back(lines);
    return known->second;
  }

  std::vector<std::vector<SourceLine>>& all_;
  std::vector<CallUnderWay> calls_;
  std::map<CallStack, int> by_stack_;
  std::map<std::string, int> by_lines_;
};

// A line is worth a step of its own only if the warp does nothing else there. The rows of a bulk
// copy are one step for each array. Returns the step's number.
int append(std::vector<WarpStep>& steps, WarpStep step) {
  // One lane reads a wgmma's tiles for all that made the call.
  if (step.deed.in_bulk && !steps.empty() && steps.back().deed.pc == step.deed.pc) {
    step.lanes |= steps.back().lanes;
  }
  for (size_t i = steps.size(); step.deed.in_bulk && i-- > 0;) {
    if (!steps[i].deed.in_bulk || steps[i].deed.pc != step.deed.pc) break;
    if (!is_alike(steps[i].deed, step.deed)) continue;
    std::vector<uintptr_t>& addresses = steps[i].addresses;
    addresses.insert(addresses.end(), step.addresses.begin(), step.addresses.end());
    steps[i].lanes |= step.lanes;
    return static_cast<int>(i);
  }
  const bool stays =
      !steps.empty() && steps.back().place == step.place && steps.back().lanes == step.lanes;
  // The emulator has the first thread name the arguments and set up shared arrays, on their lines.
  const bool is_aside = !steps.empty() && steps.back().place == step.place &&
                        only_passes(steps.back().deed) && __builtin_popcount(step.lanes) == 1;
  if ((stays || is_aside) && only_passes(step.deed)) return static_cast<int>(steps.size()) - 1;
  if (stays && only_passes(steps.back().deed)) steps.pop_back();
  steps.push_back(std::move(step));
  return static_cast<int>(steps.size()) - 1;
}

void look_up_lines_of(const Tape& tape) {
  std::set<const void*> pcs;
  for (const Deed& deed : tape.deeds) {
    pcs.insert(lengthen(deed.pc));
    if (deed.kind == Deed::step) pcs.insert(lengthen(deed.detail));
  }
  look_up_lines({pcs.begin(), pcs.end()});
}

}  // namespace

Script::Script(const Tape& tape, int slot) : step_of_deed(tape.deeds.size(), -1) {
  const Launch& shape = tape.past->shape;
  const int threads = static_cast<int>(volume(shape.block));
  const int first = slot * numbers_per_block(shape);
  warps.resize(numbers_per_block(shape) / warpSize);

  std::vector<Lanes> deeds_of(threads);
  for (const Deed& deed : tape.deeds) {
    const int thread = deed.thread - first;
    if (thread >= 0 && thread < threads) deeds_of[thread].push_back(&deed);
  }
  look_up_lines_of(tape);
  Places finder(places);

  for (int w = 0; w < static_cast<int>(warps.size()); ++w) {
    const int lanes = std::min<int>(warpSize, threads - w * warpSize);
    const Lanes* const deeds = &deeds_of[w * warpSize];
    const Tape::Track* const tracks = &tape.tracks[first + w * warpSize];
    WarpScript& warp = warps[w];
    const bool all_end = std::all_of(tracks, tracks + lanes, [](auto& t) { return t.ended; });
    warp.end = all_end ? "ended" : "stopped";
    finder.warp_begins();

    size_t done[warpSize] = {}, addresses = 0;
    for (;;) {
      unsigned unfinished = 0;
      bool cut = false;
      for (int n = 0; n < lanes; ++n) {
        unfinished |= unsigned{done[n] < deeds[n].size()} << n;
        cut |= done[n] == deeds[n].size() && tracks[n].cut;
      }
      cut |= unfinished && (warp.steps.size() >= most_steps / warps.size() ||
                            addresses >= most_addresses / warps.size());
      if (cut) warp.end = "cut";
      if (cut || !unfinished) break;

      const Deed* soonest = nullptr;
      for_each_lane(unfinished, [&](int n) {
        if (!soonest || is_sooner(*deeds[n][done[n]], *soonest)) soonest = deeds[n][done[n]];
      });
      WarpStep step{*soonest, 0, finder.of(*soonest), {}};
      Lanes together;
      for_each_lane(unfinished, [&](int n) {
        if (!is_alike(*deeds[n][done[n]], *soonest)) return;
        step.lanes |= 1u << n;
        together.push_back(deeds[n][done[n]++]);
        if (soonest->is_access()) step.addresses.push_back(together.back()->value);
      });
      if (only_passes(step.deed) && places[step.place].empty()) continue;
      addresses += step.addresses.size();
      const int number = append(warp.steps, std::move(step));
      for (const Deed* deed : together) step_of_deed[deed - tape.deeds.data()] = number;
    }
  }
}

}  // namespace pop_emulator::recorder
