#include "tools/emulator/checker/counter.hpp"

#include <algorithm>
#include <map>

#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/checker/picture.hpp"
#include "tools/emulator/checker/request.hpp"
#include "tools/emulator/checker/source_lines.hpp"
#include "tools/emulator/checker/watch.hpp"

namespace pop_emulator {
namespace {

constexpr size_t steps_in_a_turn = 1 << 14;  // after which a lane lets the others catch up
constexpr size_t most_waiting_events = 32 << 20;

struct Event {
  enum Kind : uint8_t { step, access, fence };

  uintptr_t value;  // the address of an access, or the stack's depth at a step
  ShortPc pc;
  Kind kind;
  Touch touch;
  uint8_t size;
};

using CountsByPc = std::map<ShortPc, Counts>;

struct KernelTally {
  std::string kernel;
  int64_t launches;
  CountsByPc counts;
  Sketch sketch;
};

struct CounterState {
  std::vector<std::vector<KernelTally>> jobs;       // one for each count() that is under way
  std::vector<Event> traces[most_threads_at_once];  // by the thread's number in its gang
  size_t steps[most_threads_at_once] = {};          // since its last whole replay
  size_t waiting_events = 0;
  CountsByPc counts;  // of this launch
  Sketch sketch;
};

CounterState& counting() {
  static CounterState& only = *new CounterState;
  return only;
}

void add_event(const Event& event) {
  counting().traces[current_thread().number].push_back(event);
  ++counting().waiting_events;
}

// The checked code is not optimised, so it loads x[i] twice for x[i] * x[i]. A GPU's compiler
// keeps the value in a register: until a store may have changed it, and from one turn of a loop to
// the next.
class Registers {
 public:
  bool hold(const Request& load) {
    for (Held& held : held_) {
      const Request& old = held.request;
      bool same = old.size == load.size && !(load.lanes & ~old.lanes);
      for (unsigned rest = load.lanes; same && rest; rest &= rest - 1) {
        same = old.addresses[__builtin_ctz(rest)] == load.addresses[__builtin_ctz(rest)];
      }
      if (same) return held.fresh = true;
    }
    return false;
  }

  void keep(const Request& request) {
    if (held_.size() == 32) held_.erase(held_.begin());
    held_.push_back({request, true});
  }

  void store(const Request& request) {
    drop([&](const Held& held) { return held.request.shared == request.shared; });
    if (request.touch == Touch::write) keep(request);
  }

  void next_turn() {
    drop([](const Held& held) { return !held.fresh; });
    for (Held& held : held_) held.fresh = false;
  }

  void clear() { held_.clear(); }

 private:
  struct Held {
    Request request;
    bool fresh;
  };

  template <class Test>
  void drop(const Test& test) {
    held_.erase(std::remove_if(held_.begin(), held_.end(), test), held_.end());
  }

  std::vector<Held> held_;
};

void count_request(const Request& request, int warp, Registers& registers) {
  if (request.touch == Touch::read) {
    if (registers.hold(request)) return;
    registers.keep(request);
  } else if (!is_read(request.touch)) {
    registers.store(request);
  }

  Counts& counts = counting().counts[request.pc];
  const int threads = __builtin_popcount(request.lanes);
  const bool stores = is_write(request.touch) || request.touch == Touch::atomic_store;
  if (is_atomic(request.touch) && !stores) counts.atomics += threads;
  if (request.shared) {
    counts.bank_conflicts += request.bank_conflicts();
    counts.shared_loads += is_read(request.touch) ? threads : 0;
  } else {
    counts.loads += is_read(request.touch) ? threads : 0;
    counts.stores += stores ? threads : 0;
    counts.sectors += request.sectors();
    counts.fewest_sectors += request.fewest_sectors();
  }
  if (watch->gangs_checked == 1 && running_block->slot == 0) counting().sketch.add(request, warp);
}

// Which of two lanes goes first, when they have parted ways? The one that is deeper in calls, and
// then the one that is earlier in the code. So they meet again where their branches join.
bool goes_first(const Event& a, const Event& b) {
  if ((a.kind == Event::step) != (b.kind == Event::step)) return b.kind == Event::step;
  if (a.kind == Event::step && a.value != b.value) return a.value > b.value;
  return a.pc < b.pc;
}

bool goes_with(const Event& a, const Event& b) {
  return a.pc == b.pc && a.kind == b.kind && a.touch == b.touch && a.size == b.size &&
         (a.kind != Event::step || a.value == b.value);
}

KernelCounts summarise(const KernelTally& tally) {
  KernelCounts result;
  result.kernel = tally.kernel;
  result.launches = tally.launches;
  result.picture = draw(tally.kernel, tally.sketch);
  std::map<std::pair<std::string, int>, Counts> by_line;
  for (const auto& [pc, counts] : tally.counts) {
    const SourceLine at = source_line({lengthen(pc)});
    by_line[{at.file, at.line}] += counts;
    result += counts;
  }
  for (const auto& [at, counts] : by_line) result.lines.push_back({{at.first, at.second}, counts});
  return result;
}

}  // namespace

void counter::step(const void* pc, size_t depth) {
  Thread& thread = current_thread();
  add_event({depth, shorten(pc), Event::step, Touch::read, 0});
  if (++counting().steps[thread.number] % steps_in_a_turn != 0) return;
  // Only lanes that have parted ways for very long fill the memory. Those share no request anyway.
  replay(thread.warp(), counting().waiting_events < most_waiting_events);
  running_block->yield();
}

void counter::fence(const void* pc) { add_event({0, shorten(pc), Event::fence, Touch::read, 0}); }

void counter::access(const char* address, size_t size, Touch touch, const void* pc) {
  if (region_near(address)->space == Space::constant) return;  // it has a cache of its own
  const auto number = reinterpret_cast<uintptr_t>(address);
  size_t piece = size;  // a struct that is no vector type moves a word at a time
  if (size > 16 || (size & (size - 1)) || number % size) piece = (number | size) % 4 ? 1 : 4;
  for (size_t offset = 0; offset < size; offset += piece) {
    add_event({number + offset, shorten(pc), Event::access, touch, static_cast<uint8_t>(piece)});
  }
}

void counter::bulk(const char* address, size_t size, Touch, const void* pc) {
  if (region_near(address)->space == Space::shared) return;
  const auto first = reinterpret_cast<uintptr_t>(address);
  Counts& counts = counting().counts[shorten(pc)];
  counts.sectors +=
      static_cast<int64_t>((first + size - 1) / sector_bytes - first / sector_bytes + 1);
  counts.fewest_sectors += static_cast<int64_t>((size + sector_bytes - 1) / sector_bytes);
}

void checker::tally(int64_t Counts::*count, int64_t amount) {
  if (!running_block->checked || !hot.counting) return;
  counting().counts[shorten(current_thread().called_at)].*count += amount;
}

void counter::barrier(const void* pc) {
  for (size_t warp = 0; warp < running_block->warps.size(); ++warp) replay(static_cast<int>(warp));
  ++counting().counts[shorten(pc)].barriers;
}

void counter::replay(int warp, bool in_part) {
  std::vector<Event>* const traces = &counting().traces[hot.first_number + warp * warpSize];
  const Event* next[warpSize];
  unsigned unfinished = 0;
  for (int n = 0; n < warpSize; ++n) {
    next[n] = traces[n].data();
    unfinished |= unsigned{!traces[n].empty()} << n;
  }

  unsigned more_to_come = 0;
  for_each_lane(in_part ? running_block->warps[warp].live : 0, [&](int n) {
    more_to_come |= unsigned{running_block->lane(warp, n).state == Thread::ready} << n;
  });

  Registers registers;
  for (Event last_step{}; unfinished && !(more_to_come & ~unfinished);) {
    Event event = *next[__builtin_ctz(unfinished)];
    for_each_lane(unfinished, [&](int n) {
      if (goes_first(*next[n], event)) event = *next[n];
    });
    Request request{event.pc, event.touch, event.size, false, 0, {}};
    for_each_lane(unfinished, [&](int n) {
      if (!goes_with(*next[n], event)) return;
      request.lanes |= 1u << n;
      request.addresses[n] = next[n]->value;
      if (++next[n] == traces[n].data() + traces[n].size()) unfinished &= ~(1u << n);
    });

    if (event.kind == Event::access) {
      request.shared = region_near(reinterpret_cast<void*>(event.value))->space == Space::shared;
      count_request(request, warp, registers);
    } else if (event.kind == Event::fence) {
      registers.clear();
    } else {
      if (event.value == last_step.value && event.pc <= last_step.pc) registers.next_turn();
      last_step = event;
    }
  }
  for (int n = 0; n < warpSize; ++n) {
    const ptrdiff_t done = next[n] - traces[n].data();
    counting().waiting_events -= done;
    traces[n].erase(traces[n].begin(), traces[n].begin() + done);
    if (!in_part) counting().steps[hot.first_number + warp * warpSize + n] = 0;
  }
}

void counter::launch_begins() {
  CounterState& state = counting();
  hot.counting = !state.jobs.empty();
  state.counts.clear();
  state.sketch = {};
  if (std::exchange(state.waiting_events, 0)) {  // left by a launch that was stopped
    for (std::vector<Event>& trace : state.traces) trace = {};
  }
}

void counter::launch_ends(const std::string& kernel) {
  CounterState& state = counting();
  for (std::vector<KernelTally>& job : state.jobs) {
    auto tally = std::find_if(job.begin(), job.end(), [&](auto& t) { return t.kernel == kernel; });
    if (tally == job.end()) tally = job.insert(tally, {kernel, 0, {}, state.sketch});
    ++tally->launches;
    for (const auto& [pc, counts] : state.counts) tally->counts[pc] += counts;
  }
}

void counter::start() { counting().jobs.emplace_back(); }

std::vector<KernelCounts> counter::finish() {
  const std::vector<KernelTally> job = std::move(counting().jobs.back());
  counting().jobs.pop_back();
  std::vector<const void*> pcs;
  for (const KernelTally& tally : job) {
    for (const auto& entry : tally.counts) pcs.push_back(lengthen(entry.first));
  }
  look_up_lines(pcs);
  std::vector<KernelCounts> result;
  for (const KernelTally& tally : job) result.push_back(summarise(tally));
  return result;
}

std::vector<KernelCounts> count(const std::function<void()>& job) {
  counter::start();
  try {
    job();
  } catch (...) {
    counting().jobs.pop_back();
    throw;
  }
  return counter::finish();
}

}  // namespace pop_emulator
