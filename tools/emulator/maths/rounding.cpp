// Arithmetic and conversions in a named direction of rounding. See include/emulator/rounding.h.
#include <cuda_runtime.h>

#include <cfenv>

namespace pop_emulator {
namespace {

// The compiler may move arithmetic past a change of mode, but not the use of a volatile.
class RoundingMode {
 public:
  explicit RoundingMode(Rounding rounding) {
    constexpr int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_UPWARD, FE_DOWNWARD, FE_TONEAREST};
    fesetround(modes[static_cast<int>(rounding)]);
  }
  RoundingMode(const RoundingMode&) = delete;
  RoundingMode& operator=(const RoundingMode&) = delete;
  ~RoundingMode() { fesetround(before_); }

 private:
  int before_ = fegetround();
};

}  // namespace

template <class T>
__attribute__((noinline)) T rounded_operation(FloatOp op, Rounding rounding, T a, T b, T c) {
  const RoundingMode mode(rounding);
  volatile T x = a;
  switch (op) {
    case FloatOp::add: x = x + b; break;
    case FloatOp::subtract: x = x - b; break;
    case FloatOp::multiply: x = x * b; break;
    case FloatOp::divide: x = x / b; break;
    case FloatOp::fma: x = fma(T{x}, b, c); break;
    case FloatOp::sqrt: x = sqrt(T{x}); break;
  }
  return x;
}

template <class T>
__attribute__((noinline)) T rounded_conversion(long double x, Rounding rounding) {
  const RoundingMode mode(rounding);
  const volatile long double exact = x;
  const volatile T result = static_cast<T>(exact);
  return result;
}

template float rounded_operation(FloatOp, Rounding, float, float, float);
template double rounded_operation(FloatOp, Rounding, double, double, double);
template float rounded_conversion(long double, Rounding);
template double rounded_conversion(long double, Rounding);

}  // namespace pop_emulator

#define POP_ONE_WAY(T, name, parameters, direction, result) \
  T name parameters {                                       \
    using namespace pop_emulator;                           \
    constexpr Rounding rounding = Rounding::direction;      \
    return result;                                          \
  }
#define POP_DIRECTED(T, name, parameters, result)     \
  POP_ONE_WAY(T, name##_rz, parameters, zero, result) \
  POP_ONE_WAY(T, name##_ru, parameters, up, result)   \
  POP_ONE_WAY(T, name##_rd, parameters, down, result)

#define POP_BINARY(T, name, op) \
  POP_DIRECTED(T, name, (T a, T b), rounded_operation(FloatOp::op, rounding, a, b))
#define POP_FMA(T, name) \
  POP_DIRECTED(T, name, (T a, T b, T c), rounded_operation(FloatOp::fma, rounding, a, b, c))
#define POP_ARITHMETIC(T, prefix)                                                            \
  POP_BINARY(T, prefix##add, add)                                                            \
  POP_BINARY(T, prefix##sub, subtract)                                                       \
  POP_BINARY(T, prefix##mul, multiply)                                                       \
  POP_BINARY(T, prefix##div, divide)                                                         \
  POP_DIRECTED(T, prefix##rcp, (T x), rounded_operation<T>(FloatOp::divide, rounding, 1, x)) \
  POP_DIRECTED(T, prefix##sqrt, (T x), rounded_operation(FloatOp::sqrt, rounding, x))
POP_ARITHMETIC(float, __f)
POP_ARITHMETIC(double, __d)
POP_FMA(float, __fmaf)
POP_FMA(float, __fmaf_ieee)
POP_FMA(double, __fma)

#define POP_TO_FLOAT(To, name, From) \
  POP_DIRECTED(To, name, (From x), rounded_conversion<To>(x, rounding))
POP_TO_FLOAT(float, __int2float, int)
POP_TO_FLOAT(float, __uint2float, unsigned)
POP_TO_FLOAT(float, __ll2float, long long)
POP_TO_FLOAT(float, __ull2float, unsigned long long)
POP_TO_FLOAT(float, __double2float, double)
POP_TO_FLOAT(double, __ll2double, long long)
POP_TO_FLOAT(double, __ull2double, unsigned long long)

#define POP_TO_INTEGER(To, name, From)                                                       \
  __attribute__((noinline)) To name##_rz(From x) { return pop_emulator::to_integer<To>(x); } \
  To name##_rn(From x) { return name##_rz(rint(x)); }                                        \
  To name##_ru(From x) { return name##_rz(ceil(x)); }                                        \
  To name##_rd(From x) { return name##_rz(floor(x)); }
POP_TO_INTEGER(int, __float2int, float)
POP_TO_INTEGER(int, __double2int, double)
POP_TO_INTEGER(unsigned, __float2uint, float)
POP_TO_INTEGER(unsigned, __double2uint, double)
POP_TO_INTEGER(long long, __float2ll, float)
POP_TO_INTEGER(long long, __double2ll, double)
POP_TO_INTEGER(unsigned long long, __float2ull, float)
POP_TO_INTEGER(unsigned long long, __double2ull, double)

#undef POP_ONE_WAY
#undef POP_DIRECTED
#undef POP_BINARY
#undef POP_FMA
#undef POP_ARITHMETIC
#undef POP_TO_FLOAT
#undef POP_TO_INTEGER
