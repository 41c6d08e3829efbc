// The maths that CUDA has and C lacks. A GPU's fast approximations have more good digits here,
// and the same special cases.
#pragma once

#include "arithmetic.h"

#define CUDART_INF_F __builtin_inff()
#define CUDART_NAN_F __builtin_nanf("0x3fffff")
#define CUDART_PI_F 3.141592654f
#define CUDART_INF __builtin_inf()
#define CUDART_NAN __builtin_nan("")
#define CUDART_PI 3.1415926535897931

// Macros, because glibc declares these names for itself.
#define __expf(x) expf(x)
#define __exp10f(x) powf(10.0f, x)
#define __logf(x) ::pop_emulator::plain_nan(logf(x))
#define __log2f(x) ::pop_emulator::plain_nan(log2f(x))
#define __log10f(x) ::pop_emulator::plain_nan(log10f(x))
#define __sinf(x) ::pop_emulator::plain_nan(sin(::pop_emulator::fast_angle(x)))
#define __cosf(x) ::pop_emulator::plain_nan(cos(::pop_emulator::fast_angle(x)))
#define __tanf(x) ::pop_emulator::plain_nan(tan(::pop_emulator::fast_angle(x)))
#define __tanhf(x) tanhf(x)
#define __powf(x, y) ::pop_emulator::fast_power(x, y)
#define __sincosf(...) ::pop_emulator::fast_sine_and_cosine(__VA_ARGS__)
#define sincosf(...) ::pop_emulator::sine_and_cosine<float>(__VA_ARGS__)

namespace pop_emulator {

template <class T>
POP_INLINE void sine_and_cosine(T x, T* sine, T* cosine) {  // writes where the checker sees it
  *sine = sin(x);
  *cosine = cos(x);
}

// A GPU's NaN has no sign, and prints as "nan". x86 makes one that prints as "-nan".
POP_INLINE float plain_nan(float x) { return x == x ? x : CUDART_NAN_F; }

// So it is NaN for a negative x, even if y is whole, and for 0 to the power 0.
POP_INLINE float fast_power(float x, float y) { return plain_nan(exp2(y * log2(double{x}))); }

// The hardware takes the angle as a number of turns, in a float. A large one has no fraction left.
POP_INLINE double fast_angle(float x) {
  const double turns = float(x / (2 * CUDART_PI));
  return fabs(turns) < 1 ? x : 2 * CUDART_PI * (turns - trunc(turns));
}

POP_INLINE void fast_sine_and_cosine(float x, float* sine, float* cosine) {
  *sine = __sinf(x);
  *cosine = __cosf(x);
}

template <class A, class B>
using Number =
    std::enable_if_t<std::is_arithmetic_v<A> && std::is_arithmetic_v<B>, decltype(A() + B())>;

}  // namespace pop_emulator

// These are templates so that a newer C library's function of the same name takes their place.
// clang-format off
template <class T> POP_INLINE float rsqrtf(T x) { return 1 / sqrtf(x); }
template <class T> POP_INLINE auto rsqrt(T x) { return 1 / sqrt(x); }
template <class T> POP_INLINE float rcbrtf(T x) { return 1 / cbrtf(x); }
template <class T> POP_INLINE float sinpif(T x) { return sin(CUDART_PI * x); }
template <class T> POP_INLINE float cospif(T x) { return cos(CUDART_PI * x); }
template <class T> POP_INLINE float normcdff(T x) { return 0.5 * erfc(-x / sqrt(2.0)); }
// clang-format on

// Two arguments of one type take these, in preference to std::min under `using namespace std`.
#define POP_MIN_MAX(T, smaller, larger)          \
  POP_INLINE T min(T a, T b) { return smaller; } \
  POP_INLINE T max(T a, T b) { return larger; }
#define POP_INTEGER_MIN_MAX(T) POP_MIN_MAX(T, b<a ? b : a, b> a ? b : a)
POP_INTEGER_MIN_MAX(int)
POP_INTEGER_MIN_MAX(unsigned)
POP_INTEGER_MIN_MAX(long)
POP_INTEGER_MIN_MAX(unsigned long)
POP_INTEGER_MIN_MAX(long long)
POP_INTEGER_MIN_MAX(unsigned long long)
POP_MIN_MAX(float, fminf(a, b), fmaxf(a, b))
POP_MIN_MAX(double, fmin(a, b), fmax(a, b))
#undef POP_INTEGER_MIN_MAX
#undef POP_MIN_MAX

template <class A, class B, class Common = pop_emulator::Number<A, B>>
POP_INLINE Common min(A a, B b) {
  return min(Common(a), Common(b));
}
template <class A, class B, class Common = pop_emulator::Number<A, B>>
POP_INLINE Common max(A a, B b) {
  return max(Common(a), Common(b));
}

POP_INLINE float __fadd_rn(float a, float b) { return a + b; }
POP_INLINE float __fsub_rn(float a, float b) { return a - b; }
POP_INLINE float __fmul_rn(float a, float b) { return a * b; }
POP_INLINE float __fdiv_rn(float a, float b) { return a / b; }
POP_INLINE float __fdividef(float a, float b) {  // a * (1 / b), where a tiny 1 / b becomes 0
  return pop_emulator::plain_nan(fabsf(b) > 0x1p126f ? a * copysignf(0, b) : a / b);
}
POP_INLINE float fdividef(float a, float b) { return a / b; }
POP_INLINE float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }
POP_INLINE float __frcp_rn(float x) { return 1 / x; }
POP_INLINE float __fsqrt_rn(float x) { return sqrtf(x); }
POP_INLINE float __frsqrt_rn(float x) { return 1 / sqrt(double{x}); }
POP_INLINE float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }
POP_INLINE double __dadd_rn(double a, double b) { return a + b; }
POP_INLINE double __dmul_rn(double a, double b) { return a * b; }
POP_INLINE double __fma_rn(double a, double b, double c) { return fma(a, b, c); }

POP_INLINE int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
POP_INLINE unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
POP_INLINE float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
POP_INLINE float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
POP_INLINE long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
POP_INLINE double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
POP_INLINE float __int2float_rn(int x) { return x; }
POP_INLINE float __uint2float_rn(unsigned x) { return x; }
POP_INLINE float __ll2float_rn(long long x) { return x; }
POP_INLINE float __double2float_rn(double x) { return x; }

#define POP_CONVERSION(name, To, From, whole) \
  POP_INLINE To name(From x) { return pop_emulator::to_integer<To>(whole(x)); }
#define POP_ROUNDING(mode, whole)                                \
  POP_CONVERSION(__float2int_##mode, int, float, whole##f)       \
  POP_CONVERSION(__float2uint_##mode, unsigned, float, whole##f) \
  POP_CONVERSION(__float2ll_##mode, long long, float, whole##f)  \
  POP_CONVERSION(__double2int_##mode, int, double, whole)
POP_ROUNDING(rn, rint)
POP_ROUNDING(rz, trunc)
POP_ROUNDING(ru, ceil)
POP_ROUNDING(rd, floor)
#undef POP_ROUNDING
#undef POP_CONVERSION

POP_INLINE int __popc(unsigned x) { return __builtin_popcount(x); }
POP_INLINE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
POP_INLINE int __ffs(int x) { return __builtin_ffs(x); }
POP_INLINE int __ffsll(long long x) { return __builtin_ffsll(x); }
POP_INLINE int __clz(int x) { return x ? __builtin_clz(x) : 32; }
POP_INLINE int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
POP_INLINE int __mulhi(int a, int b) { return int64_t{a} * b >> 32; }
POP_INLINE unsigned __umulhi(unsigned a, unsigned b) { return uint64_t{a} * b >> 32; }
POP_INLINE unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return static_cast<__uint128_t>(a) * b >> 64;
}
POP_INLINE unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
POP_INLINE int __mul24(int a, int b) { return int64_t{a << 8 >> 8} * (b << 8 >> 8); }
POP_INLINE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return (uint64_t{high} << 32 | low) << (shift & 31) >> 32;
}
POP_INLINE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return (uint64_t{high} << 32 | low) >> (shift & 31);
}
POP_INLINE unsigned __brev(unsigned x) {
  x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
  x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
  return __builtin_bswap32((x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f));
}
POP_INLINE unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  unsigned result = 0;
  for (int i = 0; i < 4; ++i) {
    result |= ((uint64_t{high} << 32 | low) >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  }
  return result;
}
