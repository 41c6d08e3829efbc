// Where nvcc is installed, its assembler tells what each kernel takes of an SM.
#pragma once

#include "tools/emulator/predict/profile.hpp"
#include "tools/emulator/profile/options.hpp"

namespace pop_emulator {

// Empty if there is no nvcc, or if it does not take the program. It writes only to `folder`.
std::vector<CompiledKernel> ask_ptxas(const ProfileOptions& options, const Words& sources,
                                      int standard, const std::string& folder);

}  // namespace pop_emulator
