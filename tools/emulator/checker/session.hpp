// How a checked program takes its options from the environment, and hands its results to the
// process that started it:
//
//   POP_EMULATOR_ORDER    forward, reverse or shuffled
//   POP_EMULATOR_SEED     of the shuffled order
//   POP_EMULATOR_STEPS    the step budget of a block, or 0
//   POP_EMULATOR_RESULTS  a file that gets one line of JSON for each finding, when it is found
//   POP_EMULATOR_COUNT    if 1, that file also gets a line for each kernel, at exit
//   POP_EMULATOR_SECONDS  with that file: the time limit
//   POP_EMULATOR_BUDGET   likewise: Options::check_budget, in milliseconds
//   POP_EMULATOR_PROGRAM  likewise: its own path, beside which its optimised pass is built
#pragma once

#include <cuda_emulator.h>
#include <cuda_runtime.h>

#include <csignal>

namespace pop_emulator {

void begin_session();
bool is_stand_alone();  // started by the runner, and not one of the course's own programs
void record_finding(const Finding& finding);
std::string in_quotes(const std::string& text);  // as JSON

// Tells, in a sentence, of a check that was left out. The verdict is then not complete.
void leave_unchecked(const std::string& what);

// Tells of something that may be meant, once for each line. The verdict does not change.
void give_warning(const SourceLine& at, const std::string& what);

// A stand-alone program says now and then how far its launches have come.
void show_progress_of(const Launch& launch);
void show_no_progress();

// The time limit and Ctrl-C take effect at the program's next step, where it is safe to report.
extern volatile std::sig_atomic_t pending_signal;
[[noreturn]] void stop_program();
extern void (*before_stopping)();

}  // namespace pop_emulator
