// The registers in which a wgmma sums up are local variables, which the checker does not follow.
// From the wgmma until after its wait, it looks at each access to the thread's stack.
// clang 14 has no hook on an element of a local array that its own function names directly.
#pragma once

#include "tools/emulator/ptx/decoder.hpp"

namespace pop_emulator::ptx {

// All for a checked thread.
void accumulators_fenced();
void accumulators_in_flight(const Machine& machine, const Slots& accumulators);
void accumulators_committed();
void accumulators_awaited(int pending_groups);
void check_accumulators(const void* address, size_t size, Touch touch, const void* pc);

}  // namespace pop_emulator::ptx
