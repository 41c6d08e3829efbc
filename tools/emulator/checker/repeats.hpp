// Benchmarks launch one kernel a hundred times. A launch that has the same arguments as an earlier
// one, and finds the same bytes in memory, would do the same and get the same findings. So it is
// not run again: memory gets what the earlier one left there. A buffer that was freed and allocated
// anew counts as the same, unless memory holds pointers.
#pragma once

#include <cuda_runtime.h>

#include <atomic>
#include <cstdint>
#include <vector>

#include "tools/emulator/runtime/streams.hpp"

namespace pop_emulator {

// Counts what kernels do that is not in the GPU's memory: printing, allocating, launching.
extern std::atomic<uint64_t> effects_outside_memory;

void memory_may_have_changed();  // anywhere, and unseen by the checker
void forget_launches();          // when something else that they depend on has changed

struct Memo;

class Repeat {  // lives for one launch, from just after checker::launch_begins()
 public:
  Repeat(const Launch& launch, Mark mark);

  bool replay(bool would_be_checked);  // returns false if the launch has to run
  void ran();                          // to its end

 private:
  void note_state_before();

  const uint64_t threads_;
  Memo* memo_ = nullptr;  // null if launches are not remembered
  const Mark mark_;
  const int64_t spent_before_;
  const uint64_t effects_before_;
  bool knows_state_before_ = false;
};

}  // namespace pop_emulator
