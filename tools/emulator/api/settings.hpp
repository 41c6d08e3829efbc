// The limits that a program can set.
#pragma once

#include <cuda_runtime.h>

namespace pop_emulator {

size_t& device_limit(cudaLimit limit);

}  // namespace pop_emulator
