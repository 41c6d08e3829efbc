// __expf and its kin. They have more good digits here than on a GPU, and the same special cases.
#include <cuda_runtime.h>

namespace pop_emulator {
namespace {

// A GPU's NaN has no sign, and prints as "nan". x86 makes one that prints as "-nan".
float plain_nan(double x) { return x == x ? static_cast<float>(x) : CUDART_NAN_F; }

// The hardware takes the angle as a number of turns, in a float. A large one has no fraction left.
double fast_angle(float x) {
  const double turns = static_cast<float>(x / (2 * CUDART_PI));
  return fabs(turns) < 1 ? x : 2 * CUDART_PI * (turns - trunc(turns));
}

}  // namespace

float approximate::exp(float x) { return expf(x); }
float approximate::exp10(float x) { return powf(10, x); }
float approximate::log(float x) { return plain_nan(logf(x)); }
float approximate::log2(float x) { return plain_nan(log2f(x)); }
float approximate::log10(float x) { return plain_nan(log10f(x)); }
float approximate::sin(float x) { return plain_nan(::sin(fast_angle(x))); }
float approximate::cos(float x) { return plain_nan(::cos(fast_angle(x))); }
float approximate::tan(float x) { return plain_nan(::tan(fast_angle(x))); }
float approximate::rsqrt(float x) { return 1 / sqrtf(x); }
float approximate::tanh(float x) { return tanhf(x); }

// So it is NaN for a negative x, even if y is whole, and for 0 to the power 0.
float approximate::pow(float x, float y) { return plain_nan(exp2(y * ::log2(double{x}))); }

// a * (1 / b), where a tiny 1 / b becomes 0.
float approximate::divide(float a, float b) {
  return plain_nan(fabsf(b) > 0x1p126f ? a * copysignf(0, b) : a / b);
}

}  // namespace pop_emulator
