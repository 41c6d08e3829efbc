// Which blocks of a launch get checked. All of them do while there is time and memory for it. Past
// that, a sample does, and the rest run optimised, so that the program's output is still right.
//
// Time is nominal, counted from steps and accesses. So the choice is the same on every run.
#pragma once

#include <cuda_runtime.h>

#include <atomic>
#include <string>

namespace pop_emulator {

// In nanoseconds, about what each takes on a laptop.
constexpr int step_cost = 3, access_cost = 10, local_access_cost = 3, thread_cost = 15,
              wait_cost = 20, split_cost = 150;

struct KernelShare;

class Budget {
 public:
  explicit Budget(const Launch& launch);
  ~Budget();

  uint64_t next_to_check(uint64_t gang);  // this one or a later one; the number of gangs if none
  void gang_was_checked() { ++checked_; }

 private:
  bool can_afford_rest(uint64_t gang) const;

  const uint64_t gangs_, blocks_each_;
  KernelShare& kernel_;
  const bool new_shape_;
  const int64_t spent_before_;
  const size_t memory_before_;
  uint64_t checked_ = 0;
  bool sampling_ = false;
};

extern std::atomic<uint64_t> gangs_begun;  // of the present launch, for a report of progress

void tell_of_sampling();  // at the program's end: each kernel's share that was checked

}  // namespace pop_emulator
