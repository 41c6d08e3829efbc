// The emulator's stand-in for NVIDIA's header of this name, which toolkits had before CUDA 12.9.
#pragma once

#include "nvtx3/nvToolsExtCudaRt.h"
