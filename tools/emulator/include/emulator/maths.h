// The maths that CUDA has and C lacks. A GPU's fast approximations have more good digits here,
// and the same special cases.
#pragma once

#include "bits.h"
#include "constants.h"
#include "language.h"
#include "rounding.h"
#include "simd.h"

// Macros, because glibc declares these names for itself.
#define __expf(x) ::pop_emulator::approximate::exp(x)
#define __exp10f(x) ::pop_emulator::approximate::exp10(x)
#define __logf(x) ::pop_emulator::approximate::log(x)
#define __log2f(x) ::pop_emulator::approximate::log2(x)
#define __log10f(x) ::pop_emulator::approximate::log10(x)
#define __sinf(x) ::pop_emulator::approximate::sin(x)
#define __cosf(x) ::pop_emulator::approximate::cos(x)
#define __tanf(x) ::pop_emulator::approximate::tan(x)
#define __tanhf(x) ::pop_emulator::approximate::tanh(x)
#define __powf(x, y) ::pop_emulator::approximate::pow(x, y)
#define __sincosf(...) ::pop_emulator::fast_sine_and_cosine(__VA_ARGS__)
#define sincosf(...) ::pop_emulator::sine_and_cosine<float>(__VA_ARGS__)
#define sincos(...) ::pop_emulator::sine_and_cosine(__VA_ARGS__)

namespace pop_emulator {

template <class T>
POP_INLINE void sine_and_cosine(std::decay_t<T> x, T* sine,
                                T* cosine) {  // writes where the checker sees it
  *sine = sin(x);
  *cosine = cos(x);
}

// In tools/emulator/maths/approximate.cpp. As calls, a profile can tell them from the exact ones.
namespace approximate {
float exp(float x), exp10(float x), log(float x), log2(float x), log10(float x);
float sin(float x), cos(float x), tan(float x), tanh(float x);
float pow(float x, float y), divide(float a, float b), rsqrt(float x);
}  // namespace approximate

POP_INLINE void fast_sine_and_cosine(float x, float* sine, float* cosine) {
  *sine = __sinf(x);
  *cosine = __cosf(x);
}

template <class A, class B>
using Number =
    std::enable_if_t<std::is_arithmetic_v<A> && std::is_arithmetic_v<B>, decltype(A() + B())>;

template <class T>
using RealOf = std::conditional_t<std::is_same_v<T, float>, float, double>;

// In tools/emulator/maths/special_functions.cpp.
namespace special {
double sinpi(double x), cospi(double x);
double erfinv(double x), erfcinv(double x), erfcx(double x);
double normcdf(double x), normcdfinv(double x);
double cyl_bessel_i0(double x), cyl_bessel_i1(double x);
}  // namespace special

template <class T>
POP_INLINE double length_of(int count, const T* vector) {
  double length = 0;
  for (int i = 0; i < count; ++i) length = __builtin_hypot(length, vector[i]);
  return length;
}

}  // namespace pop_emulator

// These are templates so that a newer C library's function of the same name takes their place.
// clang-format off
template <class T> POP_INLINE float rsqrtf(T x) {
  POP_IF_CHECKED(return pop_emulator::approximate::rsqrt(x);)
  return 1 / sqrtf(x);
}
template <class T> POP_INLINE auto rsqrt(T x) { return 1 / sqrt(x); }
template <class T> POP_INLINE float rcbrtf(T x) { return 1 / cbrtf(x); }
template <class T> POP_INLINE auto rcbrt(T x) { return 1 / cbrt(x); }

#define POP_SPECIAL(name)                                                                       \
  template <class T> POP_INLINE float name##f(T x) { return pop_emulator::special::name(float(x)); } \
  template <class T> POP_INLINE auto name(T x) -> pop_emulator::RealOf<T> { return pop_emulator::special::name(x); }
POP_SPECIAL(sinpi)
POP_SPECIAL(cospi)
POP_SPECIAL(erfinv)
POP_SPECIAL(erfcinv)
POP_SPECIAL(erfcx)
POP_SPECIAL(normcdf)
POP_SPECIAL(normcdfinv)
POP_SPECIAL(cyl_bessel_i0)
POP_SPECIAL(cyl_bessel_i1)
#undef POP_SPECIAL
// clang-format on

template <class T>
POP_INLINE void sincospi(std::decay_t<T> x, T* sine, T* cosine) {
  *sine = sinpi(x);
  *cosine = cospi(x);
}
POP_INLINE void sincospif(float x, float* sine, float* cosine) { sincospi(x, sine, cosine); }

#define POP_LENGTHS(T, f)                                                                         \
  POP_INLINE T rhypot##f(T x, T y) { return 1 / __builtin_hypot(x, y); }                          \
  POP_INLINE T norm3d##f(T x, T y, T z) { return hypot##f(hypot##f(x, y), z); }                   \
  POP_INLINE T norm4d##f(T x, T y, T z, T w) { return hypot##f(hypot##f(x, y), hypot##f(z, w)); } \
  POP_INLINE T rnorm3d##f(T x, T y, T z) { return 1 / norm3d(x, y, z); }                          \
  POP_INLINE T rnorm4d##f(T x, T y, T z, T w) { return 1 / norm4d(x, y, z, w); }                  \
  POP_INLINE T norm##f(int count, const T* vector) {                                              \
    return pop_emulator::length_of(count, vector);                                                \
  }                                                                                               \
  POP_INLINE T rnorm##f(int count, const T* vector) {                                             \
    return 1 / pop_emulator::length_of(count, vector);                                            \
  }
POP_LENGTHS(double, )
POP_LENGTHS(float, f)
#undef POP_LENGTHS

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

POP_INLINE unsigned umin(unsigned a, unsigned b) { return min(a, b); }
POP_INLINE unsigned umax(unsigned a, unsigned b) { return max(a, b); }
POP_INLINE long long llmin(long long a, long long b) { return min(a, b); }
POP_INLINE long long llmax(long long a, long long b) { return max(a, b); }
POP_INLINE unsigned long long ullmin(unsigned long long a, unsigned long long b) {
  return min(a, b);
}
POP_INLINE unsigned long long ullmax(unsigned long long a, unsigned long long b) {
  return max(a, b);
}

POP_INLINE float __fdividef(float a, float b) { return pop_emulator::approximate::divide(a, b); }
POP_INLINE float fdividef(float a, float b) { return a / b; }
POP_INLINE double fdivide(double a, double b) { return a / b; }
POP_INLINE float __saturatef(float x) { return fminf(fmaxf(x, 0), 1) + 0.0f; }  // never -0
