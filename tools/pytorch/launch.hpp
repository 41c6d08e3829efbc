// The one function that Python calls.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

// [region contract]
// Queues the kernel of a pass, "forward" or "backward". Returns null, or what went wrong.
extern "C" const char* launch(const char* pass,
                              int element_bytes,  // 4 for float, 8 for double
                              void** tensors,     // the outputs, then the inputs
                              int64_t rows, int64_t width, cudaStream_t stream);
// [endregion]
