// Loops that do nothing but load the CPU's memory or its arithmetic, to measure their limits. Each
// thread counts its own CPU time, so other programs on the machine do not lower the result.
#pragma once

#include <cstdint>

namespace pop::fast {

// Bytes per second: the most of reading, writing, updating and copying an array of this size.
double move_bytes_at_peak(int64_t array_bytes);
double multiply_add_at_peak();  // operations per second

}  // namespace pop::fast
