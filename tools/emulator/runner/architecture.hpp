// Which GPU a program's source asks for. An architecture is 75, 80 or 90 here.
#pragma once

#include "tools/emulator/runner/source_files.hpp"

namespace pop_emulator {

struct Need {
  int architecture;
  std::string feature;
  bool strict;  // nvcc refuses it for an older GPU; if not, it is only slower or left out there
  const SourceFile* file = nullptr;
  int line = 0, last_line = 0;
};

// What the source has that this architecture has not, in the branches that it would compile.
std::vector<Need> needs_beyond(int architecture, const SourceFiles& files);

inline std::string architecture_name(int architecture) {
  return "sm_" + std::to_string(architecture) + (architecture == 90 ? "a" : "");
}

}  // namespace pop_emulator
