#include "tools/emulator/predict/trace/recorder.hpp"

#include <algorithm>

#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/runtime/gang.hpp"

namespace pop_emulator::profiler {
namespace {

constexpr size_t fewest_kept_events = 2048;  // of a loop
constexpr int most_kinds_of_warp = 6;
constexpr int patience_with_scouts = 40;  // times the effort
constexpr int polls_of_a_spin = 20'000;
constexpr cudaError_t stopped_by_us = cudaErrorNotReady;

// Checked code is not optimised, so each function begins its frame with one of these.
struct FrameRecord {
  const FrameRecord* caller;
  uintptr_t signed_return_address;

  const void* return_address() const {
    return reinterpret_cast<const void*>(signed_return_address << 16 >> 16);
  }
};

struct Activation {
  const FrameRecord* record;
  const void *called_at, *entry, *last_step;
  uint32_t context;
  size_t outer_loops;
};

struct OpenLoop {
  const void* head;
  int64_t trips;
  size_t begin, trip_begin;  // in the lane's events
};

struct Poll {
  Event event;
  uint64_t seen;
  size_t position;
  int repeats;
};

struct Runner {
  std::vector<Activation> calls;
  std::vector<OpenLoop> loops;
  std::vector<Poll> polls;  // since its last store or barrier
  size_t last_news = 0;     // the position of the last event at a site that was new to it
};

class Recorder final : public Tracer {
 public:
  Recorder(Program& program, const Launch& launch, const Recording& recording)
      : program_(program),
        effort_(recording.effort),
        in_a_hurry_(recording.in_a_hurry),
        runners_(blocks_per_gang(launch) * numbers_per_block(launch)),
        quota_(std::max<size_t>(fewest_kept_events, effort_ / runners_.size() / 2)) {
    cooperative = recording.cooperative;
    trace.lanes.resize(runners_.size());
    for (size_t warp = 0; warp < runners_.size() / warpSize; ++warp) {
      trace.stand_in.push_back(static_cast<int>(warp));
    }
  }

  void step(const void* pc, const void* frame_of_hook) override {
    const int number = running_block->current->number;
    Runner& runner = runners_[number];
    Lane& lane = trace.lanes[number];
    const FrameRecord* const frame = static_cast<const FrameRecord*>(frame_of_hook)->caller;
    if (runner.calls.empty() || runner.calls.back().record != frame ||
        runner.calls.back().called_at != frame->return_address()) {
      change_function(runner, frame, pc);
    }
    Activation& call = runner.calls.back();
    call.entry = std::min(call.entry, pc);
    const SiteId site = site_of(pc, call.context, Deed::step, 0, nullptr);
    if (pc <= std::exchange(call.last_step, pc)) go_round(runner, lane, site);
    add(runner, lane, {site, 0});
  }

  void note(const void* pc, Deed deed, const void* address, size_t amount) override {
    const int number = running_block->current->number;
    Runner& runner = runners_[number];
    if (deed > Deed::bulk_store) {
      if (deed == Deed::barrier) runner.polls.clear();
      const SiteId site = site_of(pc, context_of(runner, pc), deed, amount, nullptr);
      return add(runner, trace.lanes[number], {site, number_of(address) & 0xffffffff});
    }
    if (!is_device_address(address) && checker::may_touch_on_host(address, amount)) return;
    const Region* const region = region_near(address);
    if (!region || region->freed_at || !region->holds(address, 0)) {
      fails(Fault::out_of_bounds, "touches memory outside all arrays");
      running_block->stop(cudaErrorIllegalAddress);
    }
    const bool bulk = deed == Deed::bulk_load || deed == Deed::bulk_store;
    const size_t bits = number_of(address) | amount | 16;  // a struct moves in aligned pieces
    const size_t piece = bulk ? amount : bits & -bits;
    const SiteId site = site_of(pc, context_of(runner, pc), deed, piece, region);
    const uint64_t first = static_cast<const char*>(address) - device_range.begin;
    Site& noted = program_.sites[site];
    noted.lowest = std::min(noted.lowest, first);
    noted.highest = std::max(noted.highest, first + amount);
    if (deed == Deed::store) runner.polls.clear();
    if ((deed == Deed::poll || noted.is_atomic()) && noted.is_global()) {
      watch_for_spin(runner, trace.lanes[number], {site, first});
    }
    for (size_t at = 0; at < amount; at += piece)
      add(runner, trace.lanes[number], {site, first + at});
  }

  void enters(const KernelTraits& kernel, const void* pc) override {
    if (program_.kernel_pc) return;
    program_.kernel = kernel;
    program_.kernel_pc = pc;
  }

  void fails(Fault fault, const std::string& what) override {
    if (trace.fault != Fault::none) return;
    trace.fault = fault;
    trace.failure = what;
    trace.failed_at = call_stack();
  }

  bool send_scout(Gang& gang) override {
    if (trace.whole) return false;
    if (!scouting) choose_scouts(gang);
    scouting = true;
    if (sent_ == scouts_.size() && !scouts_.empty() && !std::exchange(reinforced_, true)) {
      reinforce_scouts();
    }
    if (sent_ == scouts_.size()) {
      gang.fault = stopped_by_us;
      return true;
    }
    const int number = scouts_[sent_++];
    trace.lanes[number].scouted = true;
    scout_limit_ = trace.steps +
                   patience_with_scouts * effort_ * 2 / std::clamp<int64_t>(scouts_.size(), 2, 16);
    Thread& scout = thread_in(gang, number);
    if (scout.state != Thread::finished) block_of(gang, number).wake(scout);
    return true;
  }

  static Block& block_of(Gang& gang, int number) {
    return gang.block(number / numbers_per_block(*gang.block(0).launch));
  }
  static Thread& thread_in(Gang& gang, int number) {
    Block& block = block_of(gang, number);
    return block.threads[number - block.threads[0].number];
  }

  GangTrace trace;
  bool found_spin = false;

 private:
  void add(Runner& runner, Lane& lane, Event event) {
    if (event.site >= lane.visits.size()) lane.visits.resize(program_.sites.size() + 16);
    if (lane.visits[event.site]++ == 0) runner.last_news = lane.events.size();
    lane.events.push_back(event);
    ++trace.steps;
  }

  SiteId site_of(const void* pc, uint32_t context, Deed deed, size_t amount, const Region* region) {
    const uint64_t space = region ? static_cast<uint64_t>(region->space) : 0;
    const uint64_t what = ((amount * 32 + static_cast<uint64_t>(deed)) * 8 + space) << 24 | context;
    uint32_t& id = program_.site_ids[hash_of(number_of(pc), what)];
    if (id) return id;
    program_.sites.push_back({pc, context, deed, static_cast<uint32_t>(amount), region});
    program_.sites.back().width = static_cast<uint32_t>(amount);
    return id = static_cast<SiteId>(program_.sites.size() - 1);
  }

  // Functions that have returned since the last step are still on the list. Of all on it, the pc
  // lies in the one that begins nearest before it.
  static uint32_t context_of(const Runner& runner, const void* pc) {
    const Activation* best = nullptr;
    for (const Activation& call : runner.calls) {
      if (call.entry <= pc && (!best || call.entry >= best->entry)) best = &call;
    }
    return best ? best->context : 0;
  }

  void change_function(Runner& runner, const FrameRecord* frame, const void* pc) {
    const void* const called_at = frame->return_address();
    for (; !runner.calls.empty(); runner.calls.pop_back()) {
      const Activation& top = runner.calls.back();
      if (top.record == frame && top.called_at == called_at) return;
      if (top.record >= frame->caller && top.record > frame) break;
      runner.loops.resize(top.outer_loops);
    }
    const uint32_t parent = runner.calls.empty() ? 0 : runner.calls.back().context;
    uint32_t& id = program_.context_ids[hash_of(parent, number_of(called_at), number_of(pc))];
    if (!id) {
      id = static_cast<uint32_t>(program_.contexts.size());
      program_.contexts.push_back({parent, program_.contexts[parent].depth + 1, called_at});
    }
    runner.calls.push_back({frame, called_at, pc, nullptr, id, runner.loops.size()});
  }

  // The thread has gone back in the code, to the head of a loop.
  void go_round(Runner& runner, Lane& lane, SiteId head_site) {
    Site& head = program_.sites[head_site];
    std::vector<OpenLoop>& loops = runner.loops;
    const size_t outer = runner.calls.back().outer_loops, now = lane.events.size();
    while (loops.size() > outer && loops.back().head > head.pc) loops.pop_back();
    if (loops.size() == outer || loops.back().head != head.pc) {
      return loops.push_back({head.pc, 0, now, now});
    }
    OpenLoop& loop = loops.back();
    head.most_trips = std::max(head.most_trips, ++loop.trips);
    const size_t kept = loop.trip_begin - loop.begin;
    const bool enough = loop.trips > 16 ? kept >= quota_ : loop.trips > 2 && kept >= 4 * quota_;
    const bool drops = enough && runner.last_news < loop.trip_begin;
    if (drops) drop_trip(lane, loop);
    loop.trip_begin = lane.events.size();

    // Stopping is best done where the trips so far have told all that there is to tell.
    const int64_t limit = scouting      ? scout_limit_
                          : in_a_hurry_ ? effort_ / 8
                          : drops       ? effort_
                                        : 4 * effort_;
    if (trace.steps < limit) return;
    trace.cut_short |= scouting;
    trace.whole = false;
    running_block->current->state = Thread::waiting;
    running_block->wait();
  }

  // The first trips are not typical: caches are cold. So the later half stands for the gap.
  static void drop_trip(Lane& lane, const OpenLoop& loop) {
    const size_t end = loop.trip_begin;
    while (!lane.gaps.empty() && lane.gaps.back().end > end) lane.gaps.pop_back();
    if (lane.gaps.empty() || lane.gaps.back().end != end) {
      lane.gaps.push_back({end, (end - loop.begin) / 2, 0});
    }
    lane.gaps.back().dropped += static_cast<double>(lane.events.size() - end);
    lane.events.resize(end);
  }

  // No other block runs, so a thread that waits for one would wait for ever. We play that block's
  // part, by counting the flag up until the thread is content, and forget its futile tries.
  void watch_for_spin(Runner& runner, Lane& lane, Event event) {
    Site& site = program_.sites[event.site];
    char* const flag = device_range.begin + event.address;
    uint64_t seen = 0;
    memcpy(&seen, flag, std::min<size_t>(site.amount, sizeof seen));
    const auto earlier = std::find_if(runner.polls.begin(), runner.polls.end(), [&](const Poll& p) {
      return p.event.site == event.site && p.event.address == event.address;
    });
    if (earlier == runner.polls.end()) {
      if (runner.polls.size() == 16) runner.polls.clear();
      return runner.polls.push_back({event, seen, lane.events.size(), 0});
    }
    const bool is_stuck = std::exchange(earlier->seen, seen) == seen;
    site.spins |= cooperative && site.deed == Deed::poll;
    if (!site.spins) {
      earlier->repeats = is_stuck ? earlier->repeats + 1 : 0;
      if (earlier->repeats < polls_of_a_spin || site.deed == Deed::float_atomic) return;
      found_spin = site.spins = true;
      running_block->stop(stopped_by_us);
    }
    for (size_t at = 0; at < site.amount; at += 4) {
      uint32_t word = 0;
      memcpy(&word, flag + at, std::min(site.amount, 4u));
      ++word;
      memcpy(flag + at, &word, std::min(site.amount, 4u));
    }
    forget_from(runner, lane, earlier->position);
    if (++forged_ > effort_) {
      fails(Fault::endless_loop, "waits for a flag that nothing sets");
      running_block->stop(cudaErrorLaunchTimeout);
    }
  }

  void forget_from(Runner& runner, Lane& lane, size_t position) {
    for (; lane.events.size() > position; lane.events.pop_back(), --trace.steps) {
      --lane.visits[lane.events.back().site];
    }
    while (!lane.gaps.empty() && lane.gaps.back().end > position) lane.gaps.pop_back();
    for (OpenLoop& loop : runner.loops) {
      loop.begin = std::min(loop.begin, position);
      loop.trip_begin = std::min(loop.trip_begin, position);
    }
  }

  std::vector<int> unfinished_in(Gang& gang, int warp) const {
    const int first = warp * warpSize;
    const Block& block = block_of(gang, first);
    std::vector<int> numbers;
    for_each_lane(block.warps[(first - block.threads[0].number) / warpSize].live,
                  [&](int lane) { numbers.push_back(first + lane); });
    return numbers;
  }

  // Threads are of a kind if they have been to the same sites.
  uint64_t kind_of(int number) const {
    const std::vector<int64_t>& visits = trace.lanes[number].visits;
    uint64_t kind = 0;
    for (size_t site = 0; site < visits.size(); ++site) kind += visits[site] ? hash_of(site, 0) : 0;
    return kind;
  }

  // One of each kind of lane, in one of each kind of warp. A second shows how addresses advance.
  void choose_scouts(Gang& gang) {
    std::vector<uint64_t> kinds;
    std::vector<int> leaders;
    for (int warp = 0; warp < static_cast<int>(trace.stand_in.size()); ++warp) {
      const std::vector<int> numbers = unfinished_in(gang, warp);
      if (numbers.empty()) continue;
      const uint64_t kind = kind_of(numbers[0]);
      const size_t known = std::find(kinds.begin(), kinds.end(), kind) - kinds.begin();
      if (known < kinds.size() || kinds.size() == most_kinds_of_warp) {
        trace.stand_in[warp] = leaders[std::min(known, kinds.size() - 1)];
        continue;
      }
      kinds.push_back(kind);
      leaders.push_back(warp);
      std::vector<uint64_t> lane_kinds;
      for (const int number : numbers) {
        const uint64_t own = lane_kinds.emplace_back(kind_of(number));
        const bool is_new = std::count(lane_kinds.begin(), lane_kinds.end(), own) == 1;
        const bool goes = lane_kinds.size() <= 2 || (is_new && scouts_.size() < warpSize);
        (goes ? scouts_ : reserves_).push_back(number);
      }
    }
    steps_before_scouts_ = trace.steps;
  }

  void reinforce_scouts() {
    const int64_t each = (trace.steps - steps_before_scouts_) / static_cast<int64_t>(sent_);
    if (in_a_hurry_ || each * static_cast<int64_t>(reserves_.size()) > effort_) return;
    scouts_.insert(scouts_.end(), reserves_.begin(), reserves_.end());
  }

  Program& program_;
  const int64_t effort_;
  const bool in_a_hurry_;
  std::vector<Runner> runners_;
  const size_t quota_;  // of events that a thread keeps of one loop
  int64_t forged_ = 0;

  std::vector<int> scouts_, reserves_;  // the numbers of their threads
  size_t sent_ = 0;
  bool reinforced_ = false;
  int64_t steps_before_scouts_ = 0, scout_limit_ = 0;
};

}  // namespace

GangTrace record(Program& program, const Launch& launch, uint64_t number,
                 const Recording& recording) {
  Recorder recorder(program, launch, recording);
  Gang& gang = Gang::of_this_core();
  tracer = &recorder;
  gang.prepare(launch, false);
  const cudaError_t error = gang.run(number);
  tracer = nullptr;
  if (recorder.found_spin) return record(program, launch, number, recording);

  GangTrace& trace = recorder.trace;
  for (int slot = 0; slot < gang.size(); ++slot) {
    for (const Thread& thread : gang.block(slot).threads) {
      trace.lanes[thread.number].finished = thread.state == Thread::finished;
    }
  }
  if (error != stopped_by_us) trace.error = error;
  if (trace.error == cudaErrorLaunchTimeout) {
    recorder.fails(Fault::barrier, "waits for others that never come");
  }
  return std::move(trace);
}

}  // namespace pop_emulator::profiler
