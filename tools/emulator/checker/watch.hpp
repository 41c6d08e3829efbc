// The state of the checker during a launch, and its words for threads and addresses.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tools/emulator/checker/findings.hpp"
#include "tools/emulator/checker/ordering.hpp"
#include "tools/emulator/runtime/memory.hpp"

namespace pop_emulator {

struct PastLaunch {
  std::string kernel;
  dim3 grid, block;
  uint32_t first_block;
};

struct PointerArgument {
  std::string name;
  const char* address;
  size_t element_bytes;  // 0 if its type is unknown, as within a struct
};

struct Watch {
  std::vector<PastLaunch> launches;  // the last is the present one
  uint32_t next_block = 1;           // the number of the next launch's first
  uint32_t first_unfinished = 1;     // the host has not waited for this block and later ones

  bool launching = false;
  uint32_t block = 0, blocks_begun = 0;
  Ordering ordering;
  bool entered = false;
  std::vector<PointerArgument> arguments;
  std::vector<const Region*> shared_arrays;  // that this launch has used

  std::map<std::string, Variable> dynamic_shared;  // by kernel; under "" if outside all

  const PastLaunch& launch_of(uint32_t block) const;
};

extern Watch* watch;  // set by start_checker()

// For the hooks, which run at every access and every step.
struct HotState {
  int64_t steps_left;
  bool counting;
  bool static_argument;  // some argument points to a static variable of the host
  bool write_unsettled;
  bool rehearsing;  // see undefined_lanes.cpp
};
extern HotState hot;

inline Thread& current_thread() { return *running_block->current; }
inline int64_t current_thread_number() { return int64_t{watch->block} << 10 | current_thread().id; }

std::string thread_name(uint32_t block, int thread);  // "thread (3,0,0) of block (1,0,0)"
std::string current_thread_name();                    // or "the host"
std::string verb(Touch touch);                        // "reads"
std::string memory_name(const Region& region);        // "shared memory"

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
void check_access(const void* address, size_t size, Touch touch, const void* pc);
void check_host_access(const void* address, size_t size, Touch touch, const void* pc);
[[noreturn]] void misaligned(const void* address, size_t alignment);

// races.cpp
void check_for_races(Region& region, size_t offset, size_t size, const Access& now);
const Access* last_write(const Region& region, size_t offset);  // by a kernel, or null

// progress.cpp
void over_budget(const void* pc, size_t depth);
void forget_loop();

// undefined_lanes.cpp
void log_write(const char* address, size_t size, const void* pc);  // to global memory, before it
void forget_undefined_lanes();

}  // namespace pop_emulator
