// Runs a checked program, and reads back what its checker found and counted.
#pragma once

#include <cuda_emulator.h>

#include "common/support/process.hpp"

namespace pop_emulator {

struct Results {
  pop::Exit exit;
  std::vector<Finding> findings;        // which the program has also printed on its stderr
  std::vector<KernelCounts> kernels;    // if counted
  std::vector<std::string> unchecked;   // a sentence for each check that was left out
  std::string stopped_at;               // " in scale, in block 3 of 8, at a.cu:7", if it is known
  std::vector<Evidence> warnings = {};  // which are no faults; on its stderr too

  bool complete() const { return unchecked.empty() && !exit.signal; }
  pop::Words verdict() const;  // sentences, of which the last sums up
};

// The results travel in a file beside the program, which is the command's first word.
Results run_checked(pop::Command command, const Options& options = {}, bool count = false);

}  // namespace pop_emulator
