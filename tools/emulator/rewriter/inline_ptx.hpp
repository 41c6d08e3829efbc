// What an asm statement asks of a GPU.
#pragma once

#include "tools/emulator/rewriter/tokens.hpp"

namespace pop_emulator {

struct PtxNeed {
  int architecture = 75;
  std::string instruction;
  bool certain = false;  // not if the text goes through a macro, which may drop it
};

// Of the statement that begins at token `i`, if one does.
PtxNeed newest_instruction(const Source& source, int i);

}  // namespace pop_emulator
