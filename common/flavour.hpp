// Which kernels exist in the program being built. Each macro gives the address of its argument,
// or null if that kind of file is left out. CMake compiles a .cpp file that includes this header
// for the real program and again for the emulator's, so keep such files small.
#pragma once

#include "common/fast/widened.hpp"

#ifndef POP_BUILT_GPU
#error "include common/flavour.hpp directly from a .cpp file, and run cmake again"
#endif

#if POP_BUILT_GPU  // gpu/*.cu, and the files that a stage names after TOUR
#define IF_GPU(code) (&(code))
#define IF_GPU_F32(code) (&Widened<code>::run)  // takes only f32: see common/fast/widened.hpp
#else
#define IF_GPU(code) static_cast<decltype(&(code))>(nullptr)
#define IF_GPU_F32(code) IF_GPU(code)
#endif

#if POP_BUILT_CUDA  // the rest of fast/*.cu
#define IF_CUDA(code) (&(code))
#else
#define IF_CUDA(code) static_cast<decltype(&(code))>(nullptr)
#endif

#if POP_BUILT_HOPPER  // fast/*hopper*.cu, compiled for sm_90a only
#define IF_HOPPER(code) (&(code))
#else
#define IF_HOPPER(code) static_cast<decltype(&(code))>(nullptr)
#endif

#if POP_BUILT_NVCC  // what calls cuDNN or NCCL, which the emulator lacks
#define IF_NVCC(code) (&(code))
#else
#define IF_NVCC(code) static_cast<decltype(&(code))>(nullptr)
#endif
