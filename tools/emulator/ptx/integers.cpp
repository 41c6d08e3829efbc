// Arithmetic and logic on integers.
#include "tools/emulator/ptx/decoder.hpp"

namespace pop_emulator::ptx {
namespace {

using Wide = __int128_t;

struct Integers {
  Type type;
  uint64_t a, b, c, d;  // widened as the type says
  uint64_t whole_c;     // for a sum that is wider than the type

  Wide number(uint64_t x) const { return type.is_signed() ? Wide{int64_t(x)} : Wide{x}; }
  bool less() const { return number(a) < number(b); }
  uint64_t high() const {
    return static_cast<uint64_t>(__uint128_t(number(a)) * __uint128_t(number(b)) >> type.bits);
  }
  uint64_t product_of_24() const {
    return widened(a, {type.kind, 24}) * widened(b, {type.kind, 24});
  }
  uint64_t joined() const { return b << 32 | a; }
};

uint64_t clamped_to_int(Wide x) {
  return static_cast<uint64_t>(std::clamp<Wide>(x, INT_MIN, INT_MAX));
}

uint64_t extract_field(const Integers& x) {
  const int start = x.b & 255, length = x.c & 255, top = x.type.bits - 1;
  if (length == 0) return 0;
  const int inside = std::clamp(x.type.bits - start, 0, length);
  const uint64_t field = inside ? low_bits(x.a >> start, inside) : 0;
  const bool negative = x.type.is_signed() && x.a >> std::min(start + length - 1, top) & 1;
  return negative ? field | ~low_bits(~uint64_t{0}, inside) : field;
}

uint64_t insert_field(const Integers& x) {
  const int start = x.c & 255;
  if (start >= x.type.bits) return x.b;
  const uint64_t mask = low_bits(~uint64_t{0}, x.d & 255) << start;
  return (x.b & ~mask) | (x.a << start & mask);
}

int highest_bit(const Integers& x) {  // that is not a sign; -1 if there is none
  return 63 - __clzll(static_cast<long long>(x.number(x.a) < 0 ? ~x.a : x.a));
}

uint64_t look_up_bits(const Integers& x) {
  uint64_t result = 0;
  for (int row = 0; row < 8; ++row) {
    if (!(x.d >> row & 1)) continue;
    result |= (row & 4 ? x.a : ~x.a) & (row & 2 ? x.b : ~x.b) & (row & 1 ? x.c : ~x.c);
  }
  return result;
}

// Each hex digit of the selector names a byte. With its top bit, it asks for that byte's sign.
uint64_t permute(const Integers& x, uint64_t selector) {
  uint64_t result = 0;
  for (int i = 0; i < 4; ++i, selector >>= 4) {
    const uint64_t byte = x.joined() >> 8 * (selector & 7) & 255;
    result |= (selector & 8 ? (byte >> 7) * 255 : byte) << 8 * i;
  }
  return result;
}

uint64_t permute_by_mode(const Integers& x, uint64_t four_selectors) {
  return permute(x, four_selectors >> 16 * (x.c & 3));
}

uint64_t at_most(uint64_t amount, uint64_t limit) { return std::min(low_bits(amount, 32), limit); }

uint64_t extend(const Integers& x, uint64_t bits) {
  return bits ? widened(x.a, {x.type.kind, static_cast<int>(bits)}) : 0;
}

struct IntegerOperation {
  std::string_view pattern;
  int sources;
  uint64_t (*formula)(const Integers& x);
  int result_bits = 0;  // 0 for those of the type, and -1 for twice that
};

#define POP_FORMULA(...) [](const Integers& x) -> uint64_t { return __VA_ARGS__; }
constexpr IntegerOperation integer_operations[] = {
    {"add.sat", 2, POP_FORMULA(clamped_to_int(x.number(x.a) + x.number(x.b)))},
    {"sub.sat", 2, POP_FORMULA(clamped_to_int(x.number(x.a) - x.number(x.b)))},
    {"add", 2, POP_FORMULA(x.a + x.b)},
    {"sub", 2, POP_FORMULA(x.a - x.b)},
    {"mul.lo", 2, POP_FORMULA((x.a * x.b))},
    {"mul.hi", 2, POP_FORMULA(x.high())},
    {"mul.wide", 2, POP_FORMULA((x.a * x.b)), -1},
    {"mad.lo", 3, POP_FORMULA((x.a * x.b) + x.c)},
    {"mad.hi", 3, POP_FORMULA(x.high() + x.c)},
    {"mad.wide", 3, POP_FORMULA((x.a * x.b) + x.whole_c), -1},
    {"mul24.lo", 2, POP_FORMULA(x.product_of_24())},
    {"mul24.hi", 2, POP_FORMULA(x.product_of_24() >> 16)},
    {"mad24.lo", 3, POP_FORMULA(x.product_of_24() + x.c)},
    {"mad24.hi", 3, POP_FORMULA((x.product_of_24() >> 16) + x.c)},
    {"div", 2, POP_FORMULA(x.b ? uint64_t(x.number(x.a) / x.number(x.b)) : ~uint64_t{0})},
    {"rem", 2, POP_FORMULA(x.b ? uint64_t(x.number(x.a) % x.number(x.b)) : ~uint64_t{0})},
    {"sad", 3, POP_FORMULA((x.less() ? x.b - x.a : x.a - x.b) + x.c)},
    {"abs", 1, POP_FORMULA(x.number(x.a) < 0 ? -x.a : x.a)},
    {"neg", 1, POP_FORMULA(-x.a)},
    {"min", 2, POP_FORMULA(x.less() ? x.a : x.b)},
    {"max", 2, POP_FORMULA(x.less() ? x.b : x.a)},
    {"and", 2, POP_FORMULA((x.a & x.b))},
    {"or", 2, POP_FORMULA(x.a | x.b)},
    {"xor", 2, POP_FORMULA(x.a ^ x.b)},
    {"not", 1, POP_FORMULA(~x.a)},
    {"cnot", 1, POP_FORMULA(x.a == 0)},
    {"lop3", 4, look_up_bits},
    {"shl", 2, POP_FORMULA(uint64_t(__uint128_t{x.a} << at_most(x.b, 64)))},
    {"shr", 2, POP_FORMULA(uint64_t(x.number(x.a) >> at_most(x.b, 64)))},
    {"shf.l.wrap", 3, POP_FORMULA(x.joined() << x.c % 32 >> 32)},
    {"shf.l.clamp", 3, POP_FORMULA(x.joined() << at_most(x.c, 32) >> 32)},
    {"shf.r.wrap", 3, POP_FORMULA(x.joined() >> x.c % 32)},
    {"shf.r.clamp", 3, POP_FORMULA(x.joined() >> at_most(x.c, 32))},
    {"popc", 1, POP_FORMULA(__popcll(x.a))},
    {"clz", 1, POP_FORMULA(x.type.bits - 1 - highest_bit(x))},
    {"brev", 1, POP_FORMULA(__brevll(x.a) >> (64 - x.type.bits))},
    {"bfind.shiftamt", 1, POP_FORMULA(highest_bit(x) < 0 ? -1 : x.type.bits - 1 - highest_bit(x)),
     32},
    {"bfind", 1, POP_FORMULA(highest_bit(x)), 32},
    {"bfe", 3, extract_field},
    {"bfi", 4, insert_field},
    {"bmsk.wrap", 2, POP_FORMULA(low_bits(~uint64_t{0}, x.b % 32) << x.a % 32)},
    {"bmsk.clamp", 2, POP_FORMULA(low_bits(~uint64_t{0}, at_most(x.b, 32)) << at_most(x.a, 32))},
    {"szext.wrap", 2, POP_FORMULA(extend(x, x.b % 32))},
    {"szext.clamp", 2, POP_FORMULA(extend(x, at_most(x.b, 32)))},
    {"prmt.f4e", 3, POP_FORMULA(permute_by_mode(x, 0x6543'5432'4321'3210))},
    {"prmt.b4e", 3, POP_FORMULA(permute_by_mode(x, 0x0123'7012'6701'5670))},
    {"prmt.rc8", 3, POP_FORMULA(permute_by_mode(x, 0x3333'2222'1111'0000))},
    {"prmt.ecl", 3, POP_FORMULA(permute_by_mode(x, 0x3333'3222'3211'3210))},
    {"prmt.ecr", 3, POP_FORMULA(permute_by_mode(x, 0x3210'2210'1110'0000))},
    {"prmt.rc16", 3, POP_FORMULA(permute_by_mode(x, 0x3232'1010'3232'1010))},
    {"prmt", 3, POP_FORMULA(permute(x, x.c))},
};
#undef POP_FORMULA

Run decode_formula(Decoder& decoder, const IntegerOperation& operation) {
  const Type type = decoder.type();
  if (type.is_float()) decoder.not_covered();
  const Slot to = decoder.value();
  Slot from[4] = {zero_slot, zero_slot, zero_slot, zero_slot};
  for (int i = 0; i < operation.sources; ++i) from[i] = decoder.value();
  const int bits =
      operation.result_bits > 0 ? operation.result_bits : type.bits << -operation.result_bits;
  return [=, formula = operation.formula](Machine& m) {
    const auto source = [&](int i) { return widened(m[from[i]], type); };
    m[to] = low_bits(formula({type, source(0), source(1), source(2), source(3), m[from[2]]}), bits);
  };
}

// Sums of many words. The carry is a register of the thread, which lasts between statements.
Run decode_with_carry(Decoder& decoder, bool takes_carry) {
  const bool gives_carry = decoder.take("cc"), subtracts = decoder.is("sub") || decoder.is("subc");
  const bool multiplies = decoder.is("mad") || decoder.is("madc");
  const bool high = multiplies && decoder.need_one_of("lo hi") == 1;
  const Type type = decoder.type();
  const Slot carry = decoder.slots.lasting("the carry", true), to = decoder.value();
  const Slot a = decoder.value(), b = multiplies ? decoder.value() : zero_slot, c = decoder.value();
  return [=](Machine& m) {
    const Integers x{type, widened(m[a], type), widened(m[b], type), 0, 0, 0};
    const Wide left = low_bits(!multiplies ? x.a : high ? x.high() : x.a * x.b, type.bits);
    const Wide right = Wide{low_bits(m[c], type.bits)} + (takes_carry && m.holds(carry));
    const Wide result = subtracts ? left - right : left + right;
    m[to] = low_bits(static_cast<uint64_t>(result), type.bits);
    if (gives_carry) m[carry] = result >> type.bits != 0;
  };
}

Run decode_dot_product(Decoder& decoder, int terms) {
  const int skipped = terms == 2 ? 16 * decoder.need_one_of("lo hi") : 0;
  const Type of_a{decoder.type().kind, 32 / terms}, of_b{decoder.type().kind, 8};
  const Slot to = decoder.value(), a = decoder.value(), b = decoder.value(), c = decoder.value();
  return [=](Machine& m) {
    uint64_t sum = m[c];
    for (int i = 0; i < terms; ++i) {
      sum += widened(m[a] >> i * of_a.bits, of_a) * widened(m[b] >> (skipped + 8 * i), of_b);
    }
    m[to] = low_bits(sum, 32);
  };
}

}  // namespace

Run decode_integer(Decoder& decoder) {
  if (decoder.is("addc") || decoder.is("subc") || decoder.is("madc")) {
    return decode_with_carry(decoder, true);
  }
  if (decoder.has("cc")) return decode_with_carry(decoder, false);
  if (decoder.is("dp4a")) return decode_dot_product(decoder, 4);
  if (decoder.is("dp2a")) return decode_dot_product(decoder, 2);
  for (const IntegerOperation& operation : integer_operations) {
    if (decoder.is(operation.pattern)) return decode_formula(decoder, operation);
  }
  return {};
}

}  // namespace pop_emulator::ptx
