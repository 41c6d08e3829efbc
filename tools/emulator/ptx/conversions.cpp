// cvt, between any two of PTX's types.
#include "tools/emulator/ptx/decoder.hpp"

namespace pop_emulator::ptx {
namespace {

struct Conversion {
  Type to, from;
  Rounding rounding;
  bool to_whole_number, ftz, sat, relu, satfinite;
};

uint64_t clamped_to(Type type, long double x) {
  const uint64_t highest = low_bits(~uint64_t{0}, type.bits - type.is_signed());
  if (x >= highest) return highest;
  if (!type.is_signed()) return x <= 0 ? 0 : static_cast<uint64_t>(x);
  return x <= static_cast<int64_t>(~highest) ? ~highest : static_cast<int64_t>(x);
}

double whole_number(double x, Rounding rounding) {
  switch (rounding) {
    case Rounding::zero: return trunc(x);
    case Rounding::up: return ceil(x);
    case Rounding::down: return floor(x);
    default: return nearbyint(x);
  }
}

uint64_t to_float(const Conversion& how, double x) {
  if (how.sat) x = x > 0 ? std::min(x, 1.0) : 0;
  if (how.relu && x <= 0) x = 0;
  if (how.to.kind == Type::f64) return bits_of(x);
  if (how.to.kind == Type::f32) {
    const float result = rounded_conversion<float>(x, how.rounding);
    return bits_of(how.ftz ? flushed(result) : result);
  }
  const Overflow overflow = how.satfinite                      ? Overflow::saturate
                            : how.to.bits >> how.to.pair == 16 ? Overflow::warn
                                                               : Overflow::infinity;
  return to_small_float(how.to.format(), x, how.rounding, overflow);
}

uint64_t convert_integer(const Conversion& how, uint64_t bits) {
  const bool is_signed = how.from.is_signed();
  const long double x = is_signed ? static_cast<long double>(static_cast<int64_t>(bits)) : bits;
  if (!how.to.is_float()) return how.sat ? clamped_to(how.to, x) : widened(bits, how.to);
  if (how.to.kind == Type::f64) return to_float(how, rounded_conversion<double>(x, how.rounding));
  if (how.to.kind == Type::f32) return to_float(how, rounded_conversion<float>(x, how.rounding));
  return to_float(how, is_signed ? as_sticky_double(static_cast<long long>(bits))
                                 : as_sticky_double(static_cast<unsigned long long>(bits)));
}

uint64_t convert(const Conversion& how, uint64_t bits) {
  if (!how.from.is_float()) return convert_integer(how, widened(bits, how.from));
  const bool flush = how.ftz && how.from.kind == Type::f32;
  double x = flush ? flushed(float_of(bits)) : value_of(bits, how.from);
  if (how.to_whole_number) x = whole_number(x, how.rounding);
  if (how.to.is_float()) return to_float(how, x);
  if (x == x) return clamped_to(how.to, x);
  const bool wide = how.from.bits == 64 || how.to.bits == 64;
  return wide ? widened(uint64_t{1} << (how.to.bits - 1), how.to) : 0;
}

}  // namespace

Run decode_conversion(Decoder& decoder) {
  if (!decoder.is("cvt")) return {};
  Conversion how{};
  how.to = decoder.type();
  how.from = decoder.type();
  const int whole = decoder.take_one_of("rni rzi rpi rmi");
  how.to_whole_number = whole >= 0;
  how.rounding =
      static_cast<Rounding>(std::max({whole, decoder.take_one_of("rn rz rp rm rna"), 0}));
  how.ftz = decoder.take("ftz");
  how.sat = decoder.take("sat");
  how.relu = decoder.take("relu");
  how.satfinite = decoder.take("satfinite");
  if (how.from.is_float() && !how.to.is_float() && whole < 0) {
    decoder.malformed("lacks a rounding, such as .rzi");
  }

  const Slot to = decoder.value(), first = decoder.value(how.from);
  if (!how.to.pair) return [=](Machine& m) { m[to] = convert(how, m[first]); };

  // Of two sources, the first goes into the upper half.
  const Slot second = how.from.pair ? first : decoder.value(how.from);
  const int skipped = how.from.pair ? how.from.bits / 2 : 0;
  return [=](Machine& m) {
    m[to] = convert(how, m[first] >> skipped) << how.to.bits / 2 | convert(how, m[second]);
  };
}

}  // namespace pop_emulator::ptx
