// The command line of ./course emulate.
#pragma once

#include <cuda_emulator.h>

#include <optional>

#include "common/support/cli/output.hpp"
#include "tools/emulator/emulate/nvcc_flags.hpp"
#include "tools/emulator/report/report.hpp"

namespace pop_emulator {

struct EmulateOptions : NvccFlags {
  Words sources;
  std::string nvcc;  // to ask for its opinion; empty for none
  Words arguments;   // of the program
  Options checking;
  double seconds = 0;
  bool counts = false;
  ReportOptions report;
  pop::OutputSettings output;
};

// Empty if the help was asked for and printed. Throws pop::InputError.
std::optional<EmulateOptions> read_options(int argc, char** argv);

}  // namespace pop_emulator
