// The emulator's stand-in for NVIDIA's header of this name: half and half2.
#pragma once
#pragma GCC system_header
#define __CUDA_FP16_H__

#include "emulator/small_floats.h"

#define POP_ONE __half
#define POP_TWO __half2
#define POP_OTHER __nv_bfloat16
#define POP_FORMAT pop_emulator::SmallFloat::f16
#define POP_WIDEN pop_emulator::from_f16
#define POP_NEAREST pop_emulator::nearest_f16
#define POP_NAME(before, after) before##half##after
#define POP_RAW(after) __half##after
#ifndef __CUDA_NO_HALF_CONVERSIONS__
#define POP_CONVERTS
#endif
#ifndef __CUDA_NO_HALF_OPERATORS__
#define POP_ONE_HAS_OPERATORS
#endif
#ifndef __CUDA_NO_HALF2_OPERATORS__
#define POP_TWO_HAS_OPERATORS
#endif
#include "emulator/float16/all.h"

POP_INLINE __half2 __half2half2(__half x) { return make_half2(x, x); }

#ifndef CUDA_NO_HALF
using half = __half;
using half2 = __half2;
using nv_half = __half;
using nv_half2 = __half2;
using __nv_half = __half;
using __nv_half2 = __half2;
using __nv_half_raw = __half_raw;
using __nv_half2_raw = __half2_raw;
#endif

#define CUDART_ZERO_FP16 __ushort_as_half(0)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(1)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)
