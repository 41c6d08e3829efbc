// The functions that CUDA has and the C library lacks. They work in long doubles, whose spare bits
// let plain formulas give all the digits of a double.
#include <cuda_runtime.h>

namespace pop_emulator::special {
namespace {

constexpr long double pi = 3.14159265358979323846264338327950288L;
constexpr long double root_of_pi = 1.77245385090551602729816748334114518L;
constexpr long double root_of_two = 1.41421356237309504880168872420969808L;
constexpr int newton_steps = 7;

long double slope_of_erf(long double x) { return 2 / root_of_pi * expl(-x * x); }

// For |y| up to a half.
long double central_erfinv(long double y) {
  long double x = y * root_of_pi / 2;
  for (int i = 0; i < newton_steps && y != 0; ++i) x -= (erfl(x) - y) / slope_of_erf(x);
  return x;
}

// In the tail, Newton's method solves log erfc(x) = log y, which is nearly a parabola.
long double long_erfcinv(long double y) {
  if (!(y >= 0 && y <= 2)) return NAN;
  if (y > 1.5L) return -long_erfcinv(2 - y);
  if (y >= 0.5L) return central_erfinv(1 - y);
  long double x = sqrtl(-logl(y));
  for (int i = 0; i < newton_steps && y != 0; ++i) {
    const long double tail = erfcl(x);
    x += logl(tail / y) * tail / slope_of_erf(x);
  }
  return x;
}

// The sum over k of (x / 2)^(2k + order) / (k! (k + order)!).
double modified_bessel(int order, long double x) {
  long double term = order == 0 ? 1 : x / 2, sum = term;
  if (x != x) return NAN;
  if (fabsl(x) > 720) return static_cast<double>(term * INFINITY);
  for (int k = 1; fabsl(term) > fabsl(sum) * 0x1p-70L; ++k) {
    term *= x * x / (4 * k * (k + order));
    sum += term;
  }
  return static_cast<double>(sum);
}

}  // namespace

// Whole turns come off exactly, so that a whole x gives exactly 0.
double sinpi(double x) {
  const double angle = remainder(x, 2.0);
  const double folded = min(fabs(angle), 1 - fabs(angle));
  return copysign(static_cast<double>(sinl(pi * folded)), folded == 0 ? x : angle);
}

double cospi(double x) { return static_cast<double>(sinl(pi * (0.5L - fabs(remainder(x, 2.0))))); }

double erfinv(double x) {
  return static_cast<double>(fabs(x) <= 0.5 ? central_erfinv(x)
                                            : copysignl(long_erfcinv(1 - fabs(x)), x));
}

double erfcinv(double x) { return static_cast<double>(long_erfcinv(x)); }

// exp(x^2) erfc(x). Far out, its asymptotic series takes over.
double erfcx(double x) {
  const long double square = static_cast<long double>(x) * x;
  if (!(x > 25)) return static_cast<double>(expl(square) * erfcl(x));
  long double term = 1, sum = 1;
  for (int k = 1; k < 12; ++k) {
    term *= (1 - 2 * k) / (2 * square);
    sum += term;
  }
  return static_cast<double>(sum / (x * root_of_pi));
}

double normcdf(double x) { return static_cast<double>(erfcl(-x / root_of_two) / 2); }
double normcdfinv(double x) { return static_cast<double>(0 - root_of_two * long_erfcinv(2 * x)); }
double cyl_bessel_i0(double x) { return modified_bessel(0, x); }
double cyl_bessel_i1(double x) { return modified_bessel(1, x); }

}  // namespace pop_emulator::special
