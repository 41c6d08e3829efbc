// The emulator's stand-in for NVIDIA's header of this name: names for a profiler to show.
#pragma once
#pragma GCC system_header

#include <cuda_runtime.h>

#include "nvToolsExt.h"

#define POP_NAMES(Suffix, Text)                                 \
  inline void nvtxNameCudaDevice##Suffix(int, Text) {}          \
  inline void nvtxNameCudaStream##Suffix(cudaStream_t, Text) {} \
  inline void nvtxNameCudaEvent##Suffix(cudaEvent_t, Text) {}
POP_NAMES(, const char*)
POP_NAMES(A, const char*)
POP_NAMES(W, const wchar_t*)
#undef POP_NAMES
