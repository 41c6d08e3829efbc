// The command line of ./course profile.
#pragma once

#include <optional>

#include "common/support/cli/output.hpp"
#include "tools/emulator/emulate/nvcc_flags.hpp"
#include "tools/emulator/predict/gpu_spec.hpp"
#include "tools/emulator/report/report.hpp"

namespace pop_emulator {

struct ProfileOptions : NvccFlags {
  Words sources;
  GpuSpec gpu;
  std::string nvcc;  // to ask for the registers; empty for none
  Words arguments;   // of the program
  double seconds = 0;
  ReportOptions report;
  pop::OutputSettings output;
};

// Empty if the help was asked for and printed. Throws pop::InputError.
std::optional<ProfileOptions> read_profile_options(int argc, char** argv);

}  // namespace pop_emulator
