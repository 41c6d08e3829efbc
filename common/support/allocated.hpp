// How much of the GPU's memory this process holds in buffers. Unlike the driver's count of free
// memory, it does not move with what other processes do. It leaves out CUDA's own share and the
// libraries' code.
#pragma once

#include <cstdint>

namespace pop {

int64_t gpu_bytes_allocated();
int64_t most_gpu_bytes_allocated();  // at any time so far

}  // namespace pop
