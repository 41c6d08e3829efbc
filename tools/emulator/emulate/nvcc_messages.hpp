// Tells nvcc's complaints about a program from those about its own installation, and puts the
// former in a learner's terms.
#pragma once

#include "tools/emulator/emulate/nvcc.hpp"

namespace pop_emulator {

// `own_files` and `source`, which it compiled, are absolute paths.
Opinion read_nvcc(const Exit& exit, const Words& own_files, const std::string& source,
                  const std::string& root);

}  // namespace pop_emulator
