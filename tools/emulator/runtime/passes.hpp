// A stand-alone program is compiled more than once, as nvcc does it. The host runs a lightly
// optimised pass, in which __CUDA_ARCH__ is not defined. Each launch then moves to the same kernel
// in another pass: the checked one, which is linked in beside it, or the optimised one, which is
// compiled and loaded only if a launch is too large to check whole. runner/compile.cpp builds them.
#pragma once

#include <cuda_runtime.h>

#include <optional>
#include <string>

namespace pop_emulator {

enum class Pass { checked, optimised };

// Empty if the program has no such pass, as the course's own programs do not.
std::optional<Launch> in_pass(Pass pass, const Launch& launch);

std::string symbol_around(const void* pc);  // the mangled name of a function of the program

}  // namespace pop_emulator
