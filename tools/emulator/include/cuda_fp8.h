// The emulator's stand-in for NVIDIA's header of this name: e4m3 and e5m2, singly and in vectors.
#pragma once
#pragma GCC system_header
#define __CUDA_FP8_H__
#define __CUDA_FP8_TYPES_EXIST__

#include "cuda_bf16.h"

using __nv_fp8_storage_t = unsigned char;
using __nv_fp8x2_storage_t = unsigned short;
using __nv_fp8x4_storage_t = unsigned;
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };

namespace pop_emulator {

// Sums, because under the checker every branch costs a call.
POP_INLINE SmallFloat fp8_format(__nv_fp8_interpretation_t kind) {
  return SmallFloat(int(SmallFloat::e4m3) + kind);
}
POP_INLINE uint8_t to_fp8(double x, __nv_saturation_t saturation, __nv_fp8_interpretation_t kind) {
  return to_small_float(fp8_format(kind), x, Rounding::nearest,
                        Overflow(int(Overflow::infinity) + saturation));
}

}  // namespace pop_emulator

#define POP_TO_FP8(one, two, One, Two, value, widen)                                         \
  POP_INLINE __nv_fp8_storage_t __nv_cvt_##one##_to_fp8(One x, __nv_saturation_t saturation, \
                                                        __nv_fp8_interpretation_t kind) {    \
    return pop_emulator::to_fp8(widen(value), saturation, kind);                             \
  }                                                                                          \
  POP_INLINE __nv_fp8x2_storage_t __nv_cvt_##two##_to_fp8x2(                                 \
      Two pair, __nv_saturation_t saturation, __nv_fp8_interpretation_t kind) {              \
    return pop_emulator::to_fp8(widen(pair.x), saturation, kind) |                           \
           pop_emulator::to_fp8(widen(pair.y), saturation, kind) << 8;                       \
  }
POP_TO_FP8(float, float2, float, float2, x, double)
POP_TO_FP8(double, double2, double, double2, x, double)
POP_TO_FP8(halfraw, halfraw2, __half_raw, __half2_raw, x.x, pop_emulator::from_f16)
POP_TO_FP8(bfloat16raw, bfloat16raw2, __nv_bfloat16_raw, __nv_bfloat162_raw, x.x,
           pop_emulator::from_bf16)
#undef POP_TO_FP8

POP_INLINE __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t x,
                                              __nv_fp8_interpretation_t kind) {
  using namespace pop_emulator;
  return {nearest_f16(from_small_float(fp8_format(kind), x))};
}

POP_INLINE __half2_raw __nv_cvt_fp8x2_to_halfraw2(__nv_fp8x2_storage_t x,
                                                  __nv_fp8_interpretation_t kind) {
  return {__nv_cvt_fp8_to_halfraw(x & 0xff, kind).x, __nv_cvt_fp8_to_halfraw(x >> 8, kind).x};
}

#define POP_FORMAT(before) before##e4m3
#include "emulator/float8.h"
#define POP_FORMAT(before) before##e5m2
#include "emulator/float8.h"
