// The host's cores, which share out the blocks of an unchecked launch.
#pragma once

#include <functional>

namespace pop_emulator {

// Runs the job on this core, and on every other that joins in before it returns here. Then it waits
// for those. OMP_NUM_THREADS sets their number. Only one caller at a time.
void on_every_core(const std::function<void()>& job);

}  // namespace pop_emulator
