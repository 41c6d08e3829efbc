// Loops that do nothing but load the CPU's memory or its arithmetic, to measure their limits. Each
// thread goes by the time that it had a core, so another program on the machine lowers no limit.
#pragma once

#include <cstdint>

namespace pop::fast {

// Bytes per second: the most of reading, writing, updating and copying an array of this size.
double move_bytes_flat_out(int64_t array_bytes);
double multiply_add_flat_out();  // operations per second

}  // namespace pop::fast
