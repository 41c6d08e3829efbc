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
  bool is_spent() const;  // the check is partial already, and would pass over this whole launch
  bool gangs_are_long() const;
  void gang_begins(uint64_t gang);
  void gang_was_checked();
  void gang_was_given_up();

 private:
  bool can_afford_rest(uint64_t gang) const;
  bool needs_sample(uint64_t gang) const;
  uint64_t sample_to_come() const;  // in gangs
  void note_cost_of_gang();

  const uint64_t gangs_, blocks_each_;
  KernelShare& kernel_;
  const bool new_shape_;
  const int64_t spent_before_;
  const size_t memory_before_;
  int64_t spent_before_gang_ = 0;
  uint64_t checked_ = 0;
  bool sampling_ = false;
};

// Called now and then by a checked thread. If its gang has outrun the budget, this undoes the gang
// and stops it with `gang_given_up`, to be run again unchecked.
void give_up_gang_if_due();
constexpr cudaError_t gang_given_up = cudaErrorNotReady;

extern std::atomic<uint64_t> gangs_begun;  // of the present launch, for a report of progress

void tell_of_sampling();  // at the program's end: each kernel's share that was checked

}  // namespace pop_emulator
