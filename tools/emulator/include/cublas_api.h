// The emulator's stand-in for NVIDIA's header of this name.
#pragma once
#pragma GCC system_header
#define CUBLAS_API_H_

#include "emulator/blas/gemm.h"
#include "emulator/blas/handle.h"
#include "emulator/blas/matrices.h"
#include "emulator/blas/vectors.h"
