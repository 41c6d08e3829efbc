// A run is the instructions from some address up to the next branch, jump, call or return.
#pragma once

#include "tools/emulator/predict/code/routines.hpp"

namespace pop_emulator::profiler {

struct Outlook {  // what lies ahead of an address, up to the next step
  std::vector<Pc> steps;
  bool may_return = false;
  Routine::Kind complaint = Routine::unknown;  // that it heads straight for
};

struct Run {
  Pc begin, end;
  std::vector<Instruction> instructions;

  const Instruction& last() const { return instructions.back(); }
  Pc target() const;  // of its last instruction; null if that takes it from a register

  // These are worked out when they are first needed.
  Run& next();
  Run& taken();
  const Routine& callee();
  const Outlook& outlook();
  bool is_check();  // it ends in a test that only the emulator makes

  Run *next_ = nullptr, *taken_ = nullptr;
  Routine callee_{};
  Outlook outlook_{};
  bool has_outlook_ = false;
  int is_check_ = -1;
};

Run& run_at(Pc pc);
Pc first_step_of(Pc function);  // null if it was compiled without the hooks

}  // namespace pop_emulator::profiler
