// Which launches and blocks the stepper is to show, by the environment:
//
//   POP_EMULATOR_LAUNCH  a launch's number from 1, or a kernel's name; else each kernel's first
//   POP_EMULATOR_BLOCK   "X,Y,Z"; else the first that runs
//   POP_EMULATOR_SKIM    a launch's number. The program then runs only to be recorded: it leaves
//   out
//                        most blocks, and ends after that launch.
#pragma once

#include <optional>
#include <set>

#include "tools/emulator/report/recorder/tape.hpp"

namespace pop_emulator::recorder {

class Choice {
 public:
  Choice();

  std::optional<int> slot_in(const Tape& tape) const;  // of the block that was asked for
  bool takes(const Tape& tape);                        // once its launch is over

  // As Listener::next_to_check.
  uint64_t next_to_check(int64_t launch, uint64_t gang, uint64_t proposed);
  bool skims() const { return last_launch_ > 0; }
  bool is_last(int64_t launch) const { return launch == last_launch_; }

 private:
  std::optional<uint64_t> wanted_gang(const Launch& shape) const;

  const std::string launch_;
  std::optional<uint3> block_;
  const int64_t last_launch_;

  std::set<std::string> taken_;  // kernels
  std::set<const void*> begun_;  // likewise, by their code
  bool may_be_taken_ = false;    // the present launch
  int64_t spent_before_ = 0;     // it began
};

}  // namespace pop_emulator::recorder
