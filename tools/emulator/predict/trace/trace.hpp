// A trace is what each thread of a block did: a list of events, each at a site in the code.
#pragma once

#include <vector>

#include "tools/emulator/predict/table.hpp"
#include "tools/emulator/runtime/memory.hpp"
#include "tools/emulator/runtime/tracer.hpp"

namespace pop_emulator::profiler {

using SiteId = uint32_t;

struct Context {  // a function, and the chain of calls that led to it
  uint32_t parent = 0, depth = 0;
  const void* called_at = nullptr;
  bool has_ptx = false;
};

struct Site {
  const void* pc = nullptr;
  uint32_t context = 0;
  Deed deed = Deed::step;
  uint32_t amount = 0;
  const Region* region = nullptr;  // of its first access

  uint64_t lowest = ~uint64_t{0}, highest = 0;  // of all its addresses
  int64_t most_trips = 0;                       // if a loop begins here
  bool spins = false;                           // it waits for a flag from another block

  // What a compiler makes of it: see code/path.hpp.
  uint32_t width = 0;  // in bytes: neighbouring accesses to shared memory become one wide one
  int64_t made = 0, joined = 0;  // accesses, and others that have joined those
  bool address_from_memory = false;
  bool skips_l1 = false;

  bool touches_memory() const { return deed <= Deed::bulk_store; }
  bool is_atomic() const { return deed >= Deed::integer_atomic && deed <= Deed::exchange; }
  bool is_bulk() const { return deed == Deed::bulk_load || deed == Deed::bulk_store; }
  bool writes() const {
    return is_atomic() || deed == Deed::store || deed == Deed::copy_store ||
           deed == Deed::bulk_store;
  }
  bool in(Space space) const { return touches_memory() && region->space == space; }
  bool is_global() const { return touches_memory() && !in(Space::shared) && !in(Space::constant); }
};

struct Event {
  uint64_t site : 24;
  uint64_t address : 40;  // from the start of device memory
};

// A long loop's later trips are only counted. The last `kept` events before the gap stand for them.
struct Gap {
  size_t end, kept;
  double dropped;  // events
};

struct Lane {
  std::vector<Event> events;
  std::vector<Gap> gaps;
  std::vector<int64_t> visits;  // of each site, those in the gaps included
  bool finished = false;
  bool scouted = false;  // it ran on after the rest of its block was stopped

  int64_t visits_of(SiteId site) const { return site < visits.size() ? visits[site] : 0; }
  std::vector<float> weights() const;  // of each event: for how many it stands
};

struct Program {  // all that the traced blocks of a launch have in common
  KernelTraits kernel{};
  const void* kernel_pc = nullptr;
  std::vector<Context> contexts = {{}};
  std::vector<Site> sites = {{}};
  Table context_ids, site_ids;

  std::vector<const void*> call_stack(const void* pc, uint32_t context) const;  // innermost first
};

struct GangTrace {
  std::vector<Lane> lanes;    // by the thread's number in its gang
  std::vector<int> stand_in;  // of each warp: itself, or a like one that ran to its end
  int64_t steps = 0;          // and other events, recorded or not
  bool whole = true;          // all threads ran to their end
  bool cut_short = false;     // not even a scout did
  cudaError_t error = cudaSuccess;
  Fault fault = Fault::none;
  std::string failure;  // "divides an integer by 0"
  std::vector<const void*> failed_at;
};

}  // namespace pop_emulator::profiler
