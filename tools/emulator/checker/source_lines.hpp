// From code addresses to lines of the program's own CUDA files, by way of addr2line.
#pragma once

#include <cuda_emulator.h>

#include "tools/emulator/checker/findings.hpp"

namespace pop_emulator {

// Innermost first. Lines of the emulator and of the standard library are left out.
std::vector<SourceLine> source_lines(const CallStack& stack);

SourceLine source_line(const CallStack& stack);  // the innermost; line 0 if there is none

// Starting addr2line is slow, so ask for all addresses at once before using them one by one.
void look_up_lines(const std::vector<const void*>& addresses);

bool is_in_static_storage(const void* address);

}  // namespace pop_emulator
