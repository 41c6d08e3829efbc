// The emulator's stand-in for NVIDIA's header of this name: bfloat16 and its pairs.
#pragma once
#pragma GCC system_header
#define __CUDA_BF16_H__

#include "cuda_fp16.h"

#define POP_ONE __nv_bfloat16
#define POP_TWO __nv_bfloat162
#define POP_OTHER __half
#define POP_FORMAT pop_emulator::SmallFloat::bf16
#define POP_WIDEN pop_emulator::from_bf16
#define POP_NEAREST pop_emulator::nearest_bf16
#define POP_NAME(before, after) before##bfloat16##after
#define POP_RAW(after) __nv_bfloat16##after
#ifndef __CUDA_NO_BFLOAT16_CONVERSIONS__
#define POP_CONVERTS
#endif
#ifndef __CUDA_NO_BFLOAT16_OPERATORS__
#define POP_ONE_HAS_OPERATORS
#endif
#ifndef __CUDA_NO_BFLOAT162_OPERATORS__
#define POP_TWO_HAS_OPERATORS
#endif
#include "emulator/float16/all.h"

POP_INLINE __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 x) { return make_bfloat162(x, x); }

#ifndef __CUDA_NO_HALF_CONVERSIONS__
inline __half::__half(__nv_bfloat16 x) : __x(pop_emulator::nearest_f16(__bfloat162float(x))) {}
#endif
#ifndef __CUDA_NO_BFLOAT16_CONVERSIONS__
inline __nv_bfloat16::__nv_bfloat16(__half x) : __x(pop_emulator::nearest_bf16(__half2float(x))) {}
#endif

#ifndef CUDA_NO_BFLOAT16
using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;
#endif

#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(1)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)
