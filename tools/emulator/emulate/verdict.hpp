// What `./course emulate` says after the program has ended. Its stdout stays the program's own.
#pragma once

#include "common/support/cli/output.hpp"
#include "tools/emulator/runner/results.hpp"

namespace pop_emulator {

void show_counts(pop::Output& output, const std::vector<KernelCounts>& kernels);
void show_verdict(pop::Output& output, const Results& results);

}  // namespace pop_emulator
