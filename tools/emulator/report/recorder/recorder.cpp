// Puts on tape what the checker tells, and finds the deeds that a finding speaks of.
#include <unistd.h>

#include <algorithm>

#include "tools/emulator/checker/listener.hpp"
#include "tools/emulator/checker/source_lines.hpp"
#include "tools/emulator/report/recorder/archive.hpp"

namespace pop_emulator::recorder {
namespace {

// Drafts that wait to be published keep their tapes alive. Later ones get excerpts.
constexpr size_t most_tapes_of_drafts = 8;

Deed::Kind kind_of(Touch touch) {
  if (is_read(touch)) return Deed::read;
  return is_write(touch) || touch == Touch::atomic_store ? Deed::write : Deed::atomic;
}

// Its number on the tape, or -1 if the address is in no array or the tape has too many.
int array_of(Tape& tape, const void* address, size_t size) {
  const Region* region = region_near(address);
  if (!region) return -1;
  const ArrayView view = array_at(*region, address, size);
  const auto known = std::find_if(tape.arrays.begin(), tape.arrays.end(), [&](const Array& array) {
    return array.begin == view.begin && array.element_bytes == view.element_bytes;
  });
  const int number = static_cast<int>(known - tape.arrays.begin());
  if (number == Tape::most_arrays) return -1;
  if (known == tape.arrays.end()) {
    const size_t bytes = std::max<ptrdiff_t>(region->begin + region->bytes - view.begin, 0);
    tape.arrays.push_back({view, region->space, bytes});
  }
  return number;
}

// Shared memory has one address for its own block, and another for the rest of a cluster.
uintptr_t at_home(uintptr_t address) {
  const Region* region = region_near(reinterpret_cast<const void*>(address));
  return region && region->home ? address + (region->home->begin - region->begin) : address;
}

// The innermost place of its calls that is in the program's own source.
const void* own_place(const Clue& clue) {
  look_up_lines(clue.where);
  const auto own = std::find_if(clue.where.begin(), clue.where.end(),
                                [](const void* pc) { return source_line({pc}).line > 0; });
  return own == clue.where.end() ? nullptr : *own;
}

class Recorder final : public Listener {
 public:
  explicit Recorder(FILE* file) : archive_(file, choice_) {}

  uint64_t next_to_check(uint64_t gang, uint64_t proposed) override {
    return choice_.next_to_check(launches_ + 1, gang, proposed);
  }
  bool skims() const override { return choice_.skims(); }

  void gang_begins(uint64_t number) override {
    const PastLaunch& launch = watch->launch();
    const size_t threads = blocks_per_gang(launch.shape) * numbers_per_block(launch.shape);
    tape_ = std::make_shared<Tape>(
        Tape{launches_ + 1, &launch, number, time_of(hot.gang), std::vector<Tape::Track>(threads)});
    most_of_thread_ = Tape::most_deeds / threads;
    barriers_.assign(threads, 0);
    numbers_[&launch] = launches_ + 1;
    archive_.gang_begins(tape_);
  }

  void launch_ends() override {
    archive_.launch_ends();
    if (choice_.is_last(++launches_)) _exit(0);
    tape_ = nullptr;
    drafts_.clear();
    tapes_of_drafts_.clear();
  }

  // Checked code keeps frame pointers, and above each lies a return address.
  void step(const void* pc, const char* frame) override {
    const size_t depth = current_thread().fiber->top() - frame;
    const void* const caller = reinterpret_cast<const void* const*>(frame)[1];
    add(Deed::step, pc, depth, shorten(caller));
  }

  void access(const Attempt& attempt, bool in_bulk) override {
    if (tape_->tracks[current_thread().number].cut) return;
    const int array = array_of(*tape_, attempt.address, in_bulk ? 0 : attempt.size);
    if (array < 0) return passes(attempt.site.pc);
    const auto address = reinterpret_cast<uintptr_t>(attempt.address);
    Deed* const deed =
        add(kind_of(attempt.site.touch), attempt.site.pc, address, int(attempt.size));
    if (!deed) return;
    deed->array = static_cast<uint8_t>(array);
    deed->in_bulk = in_bulk;
    if (attempt.work) deed->time = static_cast<uint32_t>(attempt.work);
  }

  void passes(const void* pc) override { add(Deed::passes, pc, 0, 0); }
  void joins(const char* collective, const void* pc) override {
    add(Deed::call, pc, reinterpret_cast<uintptr_t>(collective), 0);
  }
  void comes_to_barrier(const void* pc) override {
    add(Deed::barrier, pc, 0, barriers_[current_thread().number]++);
  }
  void signals(const Handoff& handoff) override { add(Deed::signal, handoff, handoff.phase); }
  void has_waited(const Handoff& handoff) override { add(Deed::wait, handoff, handoff.phase - 1); }
  void thread_ends() override { tape_->tracks[current_thread().number].ended = true; }

  int notices(const Draft& draft) override {
    if (!tape_) return -1;
    std::vector<Sighting>& sightings = drafts_.emplace_back();
    const Clue& first = draft.clues[0];
    if (!first.by && running_block && first.what.rfind(current_thread_name(), 0) == 0) {
      sightings.push_back(kept(stop_of(current_thread().number, first)));
    }
    for (const Clue& clue : draft.clues) {
      const Sighting sighting = clue.address ? find_access(clue)
                                : clue.by    ? stop_of(thread_of(clue.by), clue)
                                             : Sighting{};
      if (sighting.tape) sightings.push_back(kept(sighting));
    }
    return static_cast<int>(drafts_.size()) - 1;
  }

  void publishes(const Draft& draft) override {
    archive_.write_finding(draft.noticed_as < 0 ? std::vector<Sighting>{}
                                                : drafts_[draft.noticed_as]);
  }

 private:
  static Deed deed_now(Deed::Kind kind, const void* pc, uintptr_t value, int detail, int thread) {
    const auto time = static_cast<uint32_t>(time_of(hot.now));
    return {value, detail, shorten(pc), time, static_cast<uint16_t>(thread), 0, kind, false};
  }

  Deed* add(Deed::Kind kind, const void* pc, uintptr_t value, int detail) {
    const int thread = current_thread().number;
    Tape::Track& track = tape_->tracks[thread];
    if (track.deeds == most_of_thread_) return track.cut = true, nullptr;
    ++track.deeds;
    return &tape_->deeds.emplace_back(deed_now(kind, pc, value, detail, thread));
  }

  void add(Deed::Kind kind, const Handoff& handoff, int phase) {
    add(kind, current_thread().called_at, reinterpret_cast<uintptr_t>(&handoff), phase);
  }

  // A thread's latest deed, if that is where it waits. Otherwise it stands where nothing is on
  // tape, as at a division, and gets one more.
  Sighting stop_of(int thread, const Clue& clue) {
    std::vector<Deed>& deeds = tape_->deeds;
    const Deed stop = deed_now(Deed::fault, own_place(clue), 0, 0, thread);
    if (tape_->tracks[thread].cut) return {clue.what, excerpt_of(*tape_, stop), 0};

    const auto latest = std::find_if(deeds.rbegin(), deeds.rend(),
                                     [&](const Deed& deed) { return deed.thread == thread; });
    if (latest != deeds.rend() && (latest->kind == Deed::barrier || latest->kind == Deed::call)) {
      const auto& where = clue.where;
      if (std::count(where.begin(), where.end(), lengthen(latest->pc))) {
        return {clue.what, tape_, static_cast<size_t>(deeds.rend() - latest - 1)};
      }
    }
    deeds.push_back(stop);
    return {clue.what, tape_, deeds.size() - 1};
  }

  Sighting find_access(const Clue& clue) {
    const Access by = watch->history.unpack(clue.by);
    const uintptr_t address = at_home(reinterpret_cast<uintptr_t>(clue.address));
    const auto is_meant = [&](const Deed& deed) {
      return deed.is_access() && deed.time == static_cast<uint32_t>(by.time) &&
             (by.background || deed.thread == by.number) &&
             (!by.pc || (deed.pc == shorten(by.pc) && deed.kind == kind_of(by.touch))) &&
             address - at_home(deed.value) < size_t(deed.detail);
    };
    if (const std::shared_ptr<Tape> tape = archive_.tape_begun_at(by.gang_start)) {
      for (size_t i = tape->deeds.size(); i-- > 0;) {
        if (is_meant(tape->deeds[i])) return {clue.what, tape, i};
      }
    }
    return by.gang_start ? rebuild(clue, by) : Sighting{};
  }

  // The tape was cut before the deed, or is gone. The clue tells enough for an excerpt.
  Sighting rebuild(const Clue& clue, const Access& by) {
    const Launch& shape = by.launch->shape;
    Tape tape{numbers_[by.launch], by.launch, by.gang, by.gang_start,
              std::vector<Tape::Track>(blocks_per_gang(shape) * numbers_per_block(shape))};
    Deed deed = deed_now(Deed::fault, by.pc ? by.pc : own_place(clue), 0, 0, by.number);
    if (by.pc && array_of(tape, clue.address, 0) == 0) {
      deed.kind = kind_of(by.touch);
      deed.value = reinterpret_cast<uintptr_t>(clue.address);
      deed.detail = static_cast<int>(std::max<size_t>(tape.arrays[0].element_bytes, 1));
    }
    return {clue.what, excerpt_of(tape, deed), 0};
  }

  Sighting kept(const Sighting& sighting) {
    const Tape& tape = *sighting.tape;
    if (tapes_of_drafts_.size() < most_tapes_of_drafts) tapes_of_drafts_.insert(tape.start);
    if (tapes_of_drafts_.count(tape.start)) return sighting;
    return {sighting.what, excerpt_of(tape, tape.deeds[sighting.deed]), 0};
  }

  Choice choice_;
  Archive archive_;
  int64_t launches_ = 0;  // that are over
  std::map<const PastLaunch*, int64_t> numbers_;

  std::shared_ptr<Tape> tape_;  // of the latest gang of the present launch
  size_t most_of_thread_ = 0;
  std::vector<int> barriers_;  // that each of its threads has come to

  std::vector<std::vector<Sighting>> drafts_;  // of the present launch
  std::set<Time> tapes_of_drafts_;
};

}  // namespace
}  // namespace pop_emulator::recorder

// Only a program whose linker is asked for this function has it: see report/report.cpp.
extern "C" __attribute__((constructor)) void pop_emulator_start_recorder() {
  const char* path = getenv("POP_EMULATOR_RECORDING");
  if (FILE* file = path ? fopen(path, "a") : nullptr) {
    pop_emulator::listener = new pop_emulator::recorder::Recorder(file);
  }
}
