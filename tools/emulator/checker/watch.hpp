// The state of the checker during a launch, and its words for threads and addresses.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tools/emulator/checker/findings.hpp"
#include "tools/emulator/checker/history.hpp"
#include "tools/emulator/checker/ordering.hpp"
#include "tools/emulator/runtime/memory.hpp"

namespace pop_emulator {

struct PointerArgument {
  std::string name;
  const char* address;
  size_t element_bytes;  // 0 if its type is unknown, as within a struct
};

struct Watch {
  History history;
  Ordering ordering;

  bool out_of_memory = false;  // where a real GPU may not be, so null pointers are no findings
  bool launching = false;
  Stamp horizon = 0;           // the launches that began before this are all over
  uint64_t gangs_checked = 0;  // of this launch
  bool skipped_gangs = false;  // likewise
  std::vector<PointerArgument> arguments;
  std::vector<const Region*> shared_arrays;  // that this launch has used

  std::map<std::string, Variable> dynamic_shared;  // by kernel; under "" if outside all

  PastLaunch& launch() { return history.launches.back(); }
};

extern Watch* watch;  // set by start_checker()

// For the hooks, which run at every access and every step.
struct HotState {
  Stamp now, gang, barrier;  // the first stamps of the present, of the gang, and after the barrier
  int first_number, numbers_per_block;  // of the running block's threads
  int64_t fuel;                         // steps until the next call of on_step()
  int64_t spent;                        // nominal nanoseconds: see budget.hpp

  bool detour;  // one of the next four is set
  bool counting;
  bool write_unsettled;
  bool rehearsing;  // see rehearsal.hpp
  bool searching;   // see endless.cpp

  bool binding;          // the next store to static data sets a reference to a __shared__ variable
  bool entered;          // a thread has named the kernel's arguments
  bool static_argument;  // some argument points to a static variable of the host

  void update() { detour = counting || write_unsettled || rehearsing || searching; }
};
extern HotState hot;

struct Attempt {
  const char* address;
  size_t size;
  Site site;
  Ticket work = 0;
};

inline Thread& current_thread() { return *running_block->current; }
inline int64_t current_thread_number() {  // differs for each thread of each launch
  return static_cast<int64_t>(time_of(hot.gang) << site_shift) + current_thread().number;
}

std::string thread_name(const Access& access);  // "thread (3,0,0) of block (1,0,0)"
std::string thread_name(const Block& block, const Thread& thread);
std::string current_thread_name();              // or "the host"
std::string verb(Touch touch);                  // "reads"
std::string memory_name(const Region& region);  // "shared memory"

// An array as the kernel knows it.
struct ArrayView {
  std::string name;  // empty if it has none
  const char* begin;
  size_t element_bytes, row_length;
};
// Where the type of its elements is unknown, they are taken to be as large as the access: `size`.
// If that is 0, an element's name counts bytes.
ArrayView array_at(const Region& region, const void* address, size_t size);
std::string element_name(const Region& region, const void* address, size_t size);  // "out[100]"

void add_history(std::vector<Clue>& clues, const Region& region);  // "allocated here"

// accesses.cpp
template <Touch touch, size_t Size>  // a read or a write of device memory; Size is 4, or 0 for any
void check_plain(const char* address, size_t size, const void* pc, int thread);
void check_access(const void* address, size_t size, Touch touch, const void* pc);

// address_reports.cpp
void report_access(Fault fault, const std::string& title, const Region& region,
                   const Attempt& attempt, const std::string& explanation);
void report_out_of_bounds(const Region& region, const Attempt& attempt);
void report_use_after_free(const Region& region, const Attempt& attempt);
void report_uninitialised(const Region& region, const Attempt& attempt);
[[noreturn]] void report_wild(const Attempt& attempt);
[[noreturn]] void misaligned(const void* address, size_t alignment);

// host_accesses.cpp
void check_host_access(const void* address, size_t size, Touch touch, const void* pc);
bool nothing_wrote(const Region& region, const char* address, size_t size);  // any byte of these

// stream_races.cpp
constexpr const char* streams_advice =
    "Work in different streams may run in any order, or at once. Put both in one stream, or "
    "cudaEventRecord after the first and cudaStreamWaitEvent before the second. A stream that was "
    "created as non-blocking does not even wait for the default stream.";
Stamp horizon_for(const Progress& done);
void note_launch(Mark mark, Time start);
void note_replay(Region& region, bool writes, Mark mark);
Shadow::Window check_against_copies(Region& region, const Attempt& attempt);
void check_host_against_streams(Region& region, const Attempt& attempt);

// race_reports.cpp
struct Collision {
  const Region* region;
  const char* address;
  size_t size;
  Stamp now, earlier;
};
void report_race(const Collision& collision);
void report_missing_proxy_fence(const Collision& collision);

// races.cpp
void settle_write();

// endless.cpp
void on_step(const void* pc, const char* frame);          // when the fuel runs out
void note_value(const void* pc, uint64_t a, uint64_t b);  // while searching
void reset_steps();
extern bool sees_floats_compared;

// progress.cpp
void forget_stuck_threads();

// undefined_lanes.cpp
void forget_undefined_lanes();

// unwritten_shared.cpp
bool is_new_blind_read(const void* pc);
void note_blind_read(const void* pc, Draft draft);
void forget_blind_reads();

}  // namespace pop_emulator
