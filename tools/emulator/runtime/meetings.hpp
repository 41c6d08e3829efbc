// The things that a gang's threads wait for, other than __syncthreads() and the lanes of a shuffle.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/checker/knowledge.hpp"
#include "tools/emulator/runtime/block.hpp"

namespace pop_emulator {

class Awaited {
 public:
  struct Trouble {  // for a report, if the wait never ends
    Fault fault;
    std::string title, state, advice;
    int suspicion;  // of several waits, the one with the most is named first
  };

  virtual ~Awaited() = default;
  virtual Trouble trouble() const = 0;

  // Returns false if it gave up, which it does only when no thread of the gang can run.
  bool wait(const Call& call, bool may_give_up = false);

 protected:
  void wake_all(Gang& gang, bool first = false);

 private:
  std::vector<std::pair<Block*, Thread*>> waiters_;
};

// A named barrier, or that of a cluster or a grid.
class CountingBarrier : public Awaited {
 public:
  CountingBarrier(std::string name, int first_slot, int slots)
      : name_(std::move(name)), first_slot_(first_slot), slots_(slots) {}

  // Among `threads` threads, or with 0 among all that are live. Returns the phase of the arrival.
  uint64_t arrive(const Call& call, int threads, bool release);
  void wait_for_phase(const Call& call, uint64_t phase);
  void open_if_full(Gang& gang);
  Trouble trouble() const override;

  bool needs_every_block = false;  // even one that has ended: a grid's barrier counts blocks

 private:
  std::string name_;
  int first_slot_, slots_;
  int arrived_ = 0, wanted_ = 0, needed_ = 0;
  uint64_t phase_ = 0;
  Handoff handoff_;
};

class Mbarrier : public Awaited {
 public:
  void init(int arrivals);
  uint64_t arrive(const Call& call, int arrivals, bool drop_out, bool release = true);
  void add_arrival() { ++missing_; }
  void expect(const Call& call, int bytes);  // with a negative number: these have come
  void carry(Ticket work);                   // which is over when the present phase is
  bool test(const Call& call, int parity, bool wait);
  Trouble trouble() const override;

 private:
  void end_phase_if_due(Gang& gang);

  int arrivals_ = 0, missing_ = 0, bytes_ = 0;
  uint64_t phase_ = 0;
  Handoff handoff_;
};

// One instruction that a warp, or a warpgroup of four, carries out together.
class Collective : public Awaited {
 public:
  using Perform = void (*)(void* const* of_each_thread);

  // Each thread brings something. The last to come performs the instruction, for all of them.
  void join(const Call& call, const char* name, int threads, void* mine, Perform perform);
  Trouble trouble() const override;

 private:
  const char* name_ = "";
  const void* pc_ = nullptr;
  int threads_ = 0, arrived_ = 0, first_ = 0;
  void* brought_[4 * warpSize] = {};
};

// One thread's work in the background, which it commits in groups and later waits for.
struct GroupsInFlight {
  Ticket open = 0;
  std::deque<Ticket> committed;

  void commit() { committed.push_back(std::exchange(open, 0)); }

  // All but the newest `pending` groups are then over, as far as these threads of the block know.
  void wait(size_t pending, int first_thread, int threads);
};

class Meetings {
 public:
  explicit Meetings(Gang& gang) : gang_(gang) {}

  CountingBarrier& named_barrier(const Block& block, int number);
  CountingBarrier& tile_barrier(const Block& block, int first_thread, int threads);
  CountingBarrier& cluster_barrier(const Block& block);
  CountingBarrier& grid_barrier();
  Collective& collective(const Thread& thread, int threads);

  void thread_ended();

  // When no thread can run: lets those go on that may give up their wait. Returns false once that
  // has stopped leading anywhere.
  bool rouse();
  void note_progress() { stalls_ = 0; }
  bool is_last_rousing() const { return stalls_ == most_stalls; }

  // One T for as long as the gang runs, for the parts of the emulator that are built apart.
  template <class T>
  T& kept() {
    static char key;
    std::shared_ptr<void>& entry = kept_[&key];
    if (!entry) entry = std::make_shared<T>();
    return *static_cast<T*>(entry.get());
  }

  std::map<std::pair<int, const void*>, Mbarrier> mbarriers;  // by slot and address at home
  std::unordered_map<int, uint64_t> cluster_phases;           // by thread, from arrive to wait
  std::unordered_map<int, GroupsInFlight> copies;             // of cp.async, by thread

 private:
  static constexpr int most_stalls = 16, of_cluster = 16, of_grid = 17, of_tiles = 18;

  CountingBarrier& barrier(int number, const std::string& name, int first_slot, int slots);

  Gang& gang_;
  std::map<std::pair<int, int>, CountingBarrier> barriers_;  // by first slot and number
  std::vector<std::unique_ptr<Collective>> collectives_;     // two for each warp
  std::map<const void*, std::shared_ptr<void>> kept_;
  int stalls_ = 0;
};

// The mbarrier at this address, in this block or in another of the cluster. Checks the access.
Mbarrier& mbarrier_at(const Call& call, const void* address);

// All 32 or 128 threads call this: see Collective. If the instruction touches memory, it also does
// for each warp what __syncwarp() does.
void run_collective(const char* name, int threads, void* mine, Collective::Perform perform,
                    bool touches_memory = false);

}  // namespace pop_emulator
