// Counts what a GPU's memory system would see. Threads run one after another here, so each leaves
// a trace, and the traces of a warp are then replayed in step to form its requests.
#pragma once

#include <cuda_emulator.h>

#include "tools/emulator/checker/stamp.hpp"

namespace pop_emulator::counter {

void start();  // calls may nest
std::vector<KernelCounts> finish();

void launch_begins();  // sets hot.counting; the rest are called only if it is set
void launch_ends(const std::string& kernel);

void step(const void* pc, size_t stack_depth);
void access(const char* address, size_t size, Touch touch, const void* pc);
void bulk(const char* address, size_t size, Touch touch, const void* pc);  // of no lane
void fence(const void* pc);  // a point that the compiler moves no load across
void barrier(const void* pc);
void replay(int warp, bool in_part = false);  // in part: as far as all running lanes have come

}  // namespace pop_emulator::counter
