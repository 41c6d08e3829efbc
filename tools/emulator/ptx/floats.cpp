// Arithmetic on floats of every size. What a GPU only approximates is rounded correctly here.
#include "tools/emulator/ptx/decoder.hpp"

namespace pop_emulator::ptx {
namespace {

struct FloatOperation {
  std::string_view opcode;
  int sources;
  HalfOp op;  // names the operation for the larger floats too
};

constexpr FloatOperation float_operations[] = {
    {"add", 2, HalfOp::add},    {"sub", 2, HalfOp::subtract}, {"mul", 2, HalfOp::multiply},
    {"div", 2, HalfOp::divide}, {"fma", 3, HalfOp::fma},      {"mad", 3, HalfOp::fma},
    {"neg", 1, HalfOp::negate}, {"abs", 1, HalfOp::abs},      {"min", 2, HalfOp::min},
    {"max", 2, HalfOp::max},    {"sqrt", 1, HalfOp::sqrt},    {"rsqrt", 1, HalfOp::rsqrt},
    {"rcp", 1, HalfOp::rcp},    {"lg2", 1, HalfOp::log2},     {"ex2", 1, HalfOp::exp2},
    {"sin", 1, HalfOp::sin},    {"cos", 1, HalfOp::cos},      {"tanh", 1, HalfOp::tanh}};

// -0 counts as less than 0.
template <class T>
T extreme(HalfOp op, T a, T b) {
  const bool keeps_nan = op == HalfOp::min_nan || op == HalfOp::max_nan;
  if (a != a || b != b) return keeps_nan ? a + b : a != a ? b : a;
  const bool less = a < b || (a == b && __builtin_signbit(a));
  return less == (op == HalfOp::min || op == HalfOp::min_nan) ? a : b;
}

template <class T>
T calculate(HalfOp op, Rounding rounding, T a, T b, T c) {
  switch (op) {
    case HalfOp::add: return rounded_operation(FloatOp::add, rounding, a, b);
    case HalfOp::subtract: return rounded_operation(FloatOp::subtract, rounding, a, b);
    case HalfOp::multiply: return rounded_operation(FloatOp::multiply, rounding, a, b);
    case HalfOp::divide: return rounded_operation(FloatOp::divide, rounding, a, b);
    case HalfOp::fma: return rounded_operation(FloatOp::fma, rounding, a, b, c);
    case HalfOp::sqrt: return rounded_operation(FloatOp::sqrt, rounding, a);
    case HalfOp::rcp: return rounded_operation(FloatOp::divide, rounding, T{1}, a);
    case HalfOp::negate: return -a;
    case HalfOp::abs: return fabs(a);
    case HalfOp::rsqrt: return 1 / sqrt(double{a});
    case HalfOp::log2: return log2(a);
    case HalfOp::exp2: return exp2(a);
    case HalfOp::sin: return sin(a);
    case HalfOp::cos: return cos(a);
    case HalfOp::tanh: return tanh(a);
    default: return extreme(op, a, b);
  }
}

// .ftz on one small float, or on both of a pair.
uint32_t flushed_halves(uint32_t bits, Type type) {
  const uint32_t exponent = type.kind == Type::f16 ? 0x7c00 : 0x7f80;
  for (const int shift : {0, 16}) {
    if (!(bits >> shift & exponent)) bits &= ~(0x7fffu << shift);
  }
  return bits;
}

Run decode_arithmetic(Decoder& decoder, const FloatOperation& operation) {
  const Type type = decoder.type();
  const auto rounding = static_cast<Rounding>(std::max(decoder.take_one_of("rn rz rp rm"), 0));
  decoder.ignore("approx full");
  const bool ftz = decoder.take("ftz"), sat = decoder.take("sat");
  HalfOp op = operation.op;
  if ((op == HalfOp::min || op == HalfOp::max) && decoder.take("NaN")) {
    op = op == HalfOp::min ? HalfOp::min_nan : HalfOp::max_nan;
  }
  const Slot to = decoder.value(), a = decoder.value(type);
  const Slot b = operation.sources > 1 ? decoder.value(type) : zero_slot;
  const Slot c = operation.sources > 2 ? decoder.value(type) : zero_slot;

  if (type.kind == Type::f64) {
    return [=](Machine& m) {
      m[to] = bits_of(calculate(op, rounding, double_of(m[a]), double_of(m[b]), double_of(m[c])));
    };
  }
  if (type.kind == Type::f32) {
    return [=](Machine& m) {
      const auto in = [&](Slot slot) {
        return ftz ? flushed(float_of(m[slot])) : float_of(m[slot]);
      };
      const float result = calculate(op, rounding, in(a), in(b), in(c));
      m[to] = bits_of(sat ? __saturatef(result) : ftz ? flushed(result) : result);
      if (ftz && sat) m[to] = bits_of(in(to));
    };
  }
  if (type.bits >> type.pair != 16 || rounding != Rounding::nearest) decoder.not_covered();
  const HalfClamp clamp = sat                    ? HalfClamp::sat
                          : decoder.take("relu") ? HalfClamp::relu
                                                 : HalfClamp::none;
  return [=](Machine& m) {
    const auto in = [&](Slot slot) {
      return ftz ? flushed_halves(m.word(slot), type) : m.word(slot);
    };
    m[to] = type.pair ? half2_operation(type.format(), op, in(a), in(b), in(c), clamp)
                      : half_operation(type.format(), op, in(a), in(b), in(c), clamp);
    m[to] = in(to);
  };
}

Run decode_copysign(Decoder& decoder) {
  const Type type = decoder.type();
  const Slot to = decoder.value(), sign = decoder.value(type), size = decoder.value(type);
  const uint64_t top = uint64_t{1} << (type.bits - 1);
  return [=](Machine& m) { m[to] = (m[sign] & top) | (m[size] & (top - 1)); };
}

}  // namespace

Run decode_float(Decoder& decoder) {
  if (!decoder.last_type().is_float()) return {};
  if (decoder.is("copysign")) return decode_copysign(decoder);
  for (const FloatOperation& operation : float_operations) {
    if (decoder.is(operation.opcode)) return decode_arithmetic(decoder, operation);
  }
  return {};
}

}  // namespace pop_emulator::ptx
