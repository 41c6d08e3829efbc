// The emulator's stand-in for NVIDIA's header of this name. The host does the work, in
// tools/emulator/libraries.
#pragma once
#pragma GCC system_header
#define CUBLAS_V2_H_

#include "cublas_api.h"
