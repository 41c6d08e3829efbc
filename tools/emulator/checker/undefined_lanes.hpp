// A shuffle from a lane that takes no part gives an undefined value. That alone is no fault: the
// upper lanes of the usual reduction fetch such values, and nothing comes of them. To tell whether
// one is used, we undo the block, run it again with absurd values in their place, and compare.
#pragma once

#include <cstddef>

namespace pop_emulator::undefined_lanes {

void block_begins();
void before_write(const char* address, size_t size, const void* pc);  // to global memory

}  // namespace pop_emulator::undefined_lanes
