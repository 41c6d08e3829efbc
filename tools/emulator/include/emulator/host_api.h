// The CUDA runtime's types and calls, with NVIDIA's names and values. All work is done by the time
// that its call returns, and the checker judges whether a GPU would have had to finish it: see
// runtime/streams.hpp. Where CUDA 13 changed a call, the older form is here too.
#pragma once

#define CUDART_VERSION 13000
#define __CUDART_API_VERSION CUDART_VERSION
#define CUDART_CB
#define CUDARTAPI

// Programs test for these include guards, as NVIDIA's helper_cuda.h does.
#define __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_API_H__
#define __DRIVER_TYPES_H__
#define __VECTOR_TYPES_H__

#include "api/arrays.h"
#include "api/device.h"
#include "api/errors.h"
#include "api/graphs.h"
#include "api/kernels.h"
#include "api/memory.h"
#include "api/pools.h"
#include "api/streams.h"
#include "api/textures.h"
