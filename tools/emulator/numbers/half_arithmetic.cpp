// Arithmetic on f16 and bf16. It is done in doubles, which have so many more bits that rounding
// twice gives what rounding once would. Only a fused multiply-add needs more care.
#include <cfloat>

#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/numbers/small_floats.hpp"
#include "tools/emulator/runtime/block.hpp"

namespace pop_emulator {
namespace small_floats {
namespace {

// The product is exact. If the sum is not, it is moved to the neighbour whose last bit is 1, which
// is no tie for a later rounding.
double sticky_fma(double a, double b, double c) {
  const double product = a * b, sum = product + c;
  const double part_of_c = sum - product;
  const double lost = (product - (sum - part_of_c)) + (c - part_of_c);
  if (lost == 0 || !__builtin_isfinite(sum) || __double_as_longlong(sum) & 1) return sum;
  return nextafter(sum, lost * CUDART_INF);
}

double smaller(double a, double b) { return a == b ? (__builtin_signbit(a) ? a : b) : fmin(a, b); }
double larger(double a, double b) { return -smaller(-a, -b); }

// An exponential that is too large even for a double is still an overflow.
double finite_power(double power, double exponent) {
  return power == CUDART_INF && exponent != CUDART_INF ? DBL_MAX : power;
}

double exact_result(HalfOp op, double a, double b, double c) {
  switch (op) {
    case HalfOp::add: return a + b;
    case HalfOp::subtract: return a - b;
    case HalfOp::multiply: return a * b;
    case HalfOp::divide: return a / b;
    case HalfOp::fma: return sticky_fma(a, b, c);
    case HalfOp::negate: return -a;
    case HalfOp::abs: return fabs(a);
    case HalfOp::min: return smaller(a, b);
    case HalfOp::max: return larger(a, b);
    case HalfOp::min_nan: return __builtin_isunordered(a, b) ? CUDART_NAN : smaller(a, b);
    case HalfOp::max_nan: return __builtin_isunordered(a, b) ? CUDART_NAN : larger(a, b);
    case HalfOp::trunc: return trunc(a);
    case HalfOp::ceil: return ceil(a);
    case HalfOp::floor: return floor(a);
    case HalfOp::rint: return rint(a);
    case HalfOp::sqrt: return sqrt(a);
    case HalfOp::rsqrt: return 1 / sqrt(a);
    case HalfOp::rcp: return 1 / a;
    case HalfOp::log: return log(a);
    case HalfOp::log2: return log2(a);
    case HalfOp::log10: return log10(a);
    case HalfOp::exp: return finite_power(exp(a), a);
    case HalfOp::exp2: return finite_power(exp2(a), a);
    case HalfOp::exp10: return finite_power(pow(10.0, a), a);
    case HalfOp::sin: return sin(a);
    case HalfOp::cos: return cos(a);
    default: return tanh(a);
  }
}

uint16_t operate(SmallFloat format, HalfOp op, uint16_t a, uint16_t b, uint16_t c, HalfClamp clamp,
                 const void* pc) {
  const bool brain = format == SmallFloat::bf16;
  double x = brain ? exact_result(op, from_bf16(a), from_bf16(b), from_bf16(c))
                   : exact_result(op, from_f16(a), from_f16(b), from_f16(c));
  if (clamp == HalfClamp::sat) x = x > 0 ? fmin(x, 1.0) : 0;
  if (clamp == HalfClamp::relu && x <= 0) x = 0;
  return brain ? encode(bf16, x, Rounding::nearest, Overflow::warn, pc)
               : encode(f16, x, Rounding::nearest, Overflow::warn, pc);
}

uint32_t operate(SmallFloat format, HalfOp op, uint32_t a, uint32_t b, uint32_t c, HalfClamp clamp,
                 const void* pc) {
  const auto part = [&](int shift) -> uint32_t {
    return operate(format, op, static_cast<uint16_t>(a >> shift), static_cast<uint16_t>(b >> shift),
                   static_cast<uint16_t>(c >> shift), clamp, pc);
  };
  const uint32_t low = part(0);
  return part(16) << 16 | low;
}

template <class T>
T add_at(SmallFloat format, Scope scope, T* address, T operand, const void* pc) {
  const Call call(pc);
  trace(Deed::float_atomic, address, sizeof(T));
  if (call.block.checked) checker::atomic(AtomicOp::add, scope, address, sizeof(T), call.pc());
  T old = __atomic_load_n(address, __ATOMIC_RELAXED), sum;
  do {
    sum = operate(format, HalfOp::add, old, operand, T{}, HalfClamp::none, pc);
  } while (
      !__atomic_compare_exchange_n(address, &old, sum, true, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));
  if (++call.thread.polls % 64 == 0) call.block.yield();  // it may be waiting for the others
  return old;
}

}  // namespace
}  // namespace small_floats

uint16_t half_operation(SmallFloat format, HalfOp op, uint16_t a, uint16_t b, uint16_t c,
                        HalfClamp clamp) {
  return small_floats::operate(format, op, a, b, c, clamp, __builtin_return_address(0));
}

uint32_t half2_operation(SmallFloat format, HalfOp op, uint32_t a, uint32_t b, uint32_t c,
                         HalfClamp clamp) {
  return small_floats::operate(format, op, a, b, c, clamp, __builtin_return_address(0));
}

uint16_t atomic_add_half(SmallFloat format, Scope scope, uint16_t* address, uint16_t operand) {
  return small_floats::add_at(format, scope, address, operand, __builtin_return_address(0));
}

uint32_t atomic_add_half2(SmallFloat format, Scope scope, uint32_t* address, uint32_t operand) {
  return small_floats::add_at(format, scope, address, operand, __builtin_return_address(0));
}

}  // namespace pop_emulator
