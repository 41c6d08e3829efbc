// The intrinsics that name their rounding: _rn to the nearest, _rz towards zero, _ru up, _rd down.
// Most are only declared, to keep this quick to parse: tools/emulator/maths/rounding.cpp has
// them.
#pragma once

#include "arithmetic.h"

enum cudaRoundMode { cudaRoundNearest, cudaRoundZero, cudaRoundPosInf, cudaRoundMinInf };

namespace pop_emulator {

// PTX's rn, rz, rp, rm and rna. The first four are in the order of cudaRoundMode.
enum class Rounding { nearest, zero, up, down, nearest_away };

enum class FloatOp { add, subtract, multiply, divide, fma, sqrt };

// For float and double. The CPU does the rounding, and it has no nearest_away.
template <class T>
T rounded_operation(FloatOp op, Rounding rounding, T a, T b = 0, T c = 0);
template <class T>
T rounded_conversion(long double x, Rounding rounding);  // which holds every 64-bit integer

}  // namespace pop_emulator

POP_INLINE float __fadd_rn(float a, float b) { return a + b; }
POP_INLINE float __fsub_rn(float a, float b) { return a - b; }
POP_INLINE float __fmul_rn(float a, float b) { return a * b; }
POP_INLINE float __fdiv_rn(float a, float b) { return a / b; }
POP_INLINE float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }
POP_INLINE float __fmaf_ieee_rn(float a, float b, float c) { return fmaf(a, b, c); }
POP_INLINE float __frcp_rn(float x) { return 1 / x; }
POP_INLINE float __fsqrt_rn(float x) { return sqrtf(x); }
POP_INLINE float __frsqrt_rn(float x) { return 1 / sqrt(double{x}); }
POP_INLINE double __dadd_rn(double a, double b) { return a + b; }
POP_INLINE double __dsub_rn(double a, double b) { return a - b; }
POP_INLINE double __dmul_rn(double a, double b) { return a * b; }
POP_INLINE double __ddiv_rn(double a, double b) { return a / b; }
POP_INLINE double __fma_rn(double a, double b, double c) { return fma(a, b, c); }
POP_INLINE double __drcp_rn(double x) { return 1 / x; }
POP_INLINE double __dsqrt_rn(double x) { return sqrt(x); }
POP_INLINE float __int2float_rn(int x) { return x; }
POP_INLINE float __uint2float_rn(unsigned x) { return x; }
POP_INLINE float __ll2float_rn(long long x) { return x; }
POP_INLINE float __ull2float_rn(unsigned long long x) { return x; }
POP_INLINE float __double2float_rn(double x) { return x; }
POP_INLINE double __int2double_rn(int x) { return x; }
POP_INLINE double __uint2double_rn(unsigned x) { return x; }
POP_INLINE double __ll2double_rn(long long x) { return x; }
POP_INLINE double __ull2double_rn(unsigned long long x) { return x; }

#define POP_DIRECTED(name, ...) \
  name##_rz(__VA_ARGS__), name##_ru(__VA_ARGS__), name##_rd(__VA_ARGS__)
#define POP_TO_INTEGER(name, From) name##_rn(From), POP_DIRECTED(name, From)
float POP_DIRECTED(__fadd, float, float);
float POP_DIRECTED(__fsub, float, float);
float POP_DIRECTED(__fmul, float, float);
float POP_DIRECTED(__fdiv, float, float);
float POP_DIRECTED(__fmaf, float, float, float);
float POP_DIRECTED(__fmaf_ieee, float, float, float);
float POP_DIRECTED(__frcp, float);
float POP_DIRECTED(__fsqrt, float);
double POP_DIRECTED(__dadd, double, double);
double POP_DIRECTED(__dsub, double, double);
double POP_DIRECTED(__dmul, double, double);
double POP_DIRECTED(__ddiv, double, double);
double POP_DIRECTED(__fma, double, double, double);
double POP_DIRECTED(__drcp, double);
double POP_DIRECTED(__dsqrt, double);

float POP_DIRECTED(__int2float, int);
float POP_DIRECTED(__uint2float, unsigned);
float POP_DIRECTED(__ll2float, long long);
float POP_DIRECTED(__ull2float, unsigned long long);
float POP_DIRECTED(__double2float, double);
double POP_DIRECTED(__ll2double, long long);
double POP_DIRECTED(__ull2double, unsigned long long);

int POP_TO_INTEGER(__float2int, float);
int POP_TO_INTEGER(__double2int, double);
unsigned POP_TO_INTEGER(__float2uint, float);
unsigned POP_TO_INTEGER(__double2uint, double);
long long POP_TO_INTEGER(__float2ll, float);
long long POP_TO_INTEGER(__double2ll, double);
unsigned long long POP_TO_INTEGER(__float2ull, float);
unsigned long long POP_TO_INTEGER(__double2ull, double);
#undef POP_TO_INTEGER
#undef POP_DIRECTED
