// People paste the nvcc command of a tutorial. Its flags are followed, or else harmless here.
#pragma once

#include "tools/emulator/runner/compile.hpp"

namespace pop_emulator {

struct NvccFlags {
  CompileSettings compiling;
  std::string architecture;  // as it was spelled; empty for the oldest that will do
  Words for_nvcc_alone;      // such as -ccbin
  Words notes;               // on flags whose effect is not imitated
};

// Takes them out of a command line, and returns the other words. Throws pop::InputError.
Words take_nvcc_flags(const Words& words, NvccFlags& flags);

// Sets the architecture that stands in for one such as "sm_86". Throws pop::InputError.
void set_architecture(const std::string& spelled, NvccFlags& flags);

}  // namespace pop_emulator
