// setp, testp and selp.
#include "tools/emulator/ptx/decoder.hpp"

namespace pop_emulator::ptx {
namespace {

// How two numbers can stand to each other. A comparison is the set of those for which it holds.
enum Relation { below = 1, equal = 2, above = 4, unordered = 8 };

template <class T>
Relation relation(T a, T b) {
  return a < b ? below : a == b ? equal : a > b ? above : unordered;
}

Relation relation_in(Type type, bool ftz, uint64_t a, uint64_t b) {
  if (ftz) return relation(flushed(float_of(a)), flushed(float_of(b)));
  if (type.is_float()) return relation(value_of(a, type), value_of(b, type));
  if (type.is_signed()) return relation(with_sign(a, type.bits), with_sign(b, type.bits));
  return relation(low_bits(a, type.bits), low_bits(b, type.bits));
}

int take_comparison(Decoder& decoder) {
  constexpr int without_sign[] = {below, below | equal, above, above | equal};
  if (const int place = decoder.take_one_of("lo ls hi hs"); place >= 0) return without_sign[place];
  return 1 + decoder.need_one_of("lt eq le gt ne ge num nan ltu equ leu gtu neu geu");
}

// The second result is the opposite of the first or, of pairs, that for their upper halves.
Run decode_setp(Decoder& decoder) {
  const int wanted = take_comparison(decoder), logic = decoder.take_one_of("and or xor");
  const Type type = decoder.type();
  const bool ftz = type.kind == Type::f32 && decoder.take("ftz");
  const std::pair<Slot, Slot> to = decoder.two_results();
  const Slot a = decoder.value(type), b = decoder.value(type);
  const Slot c = logic < 0 ? zero_slot : decoder.value();
  return [=](Machine& m) {
    const bool first = relation_in(type, ftz, m[a], m[b]) & wanted, other = m.holds(c);
    const bool second =
        type.pair ? relation_in(type, ftz, m[a] >> 16, m[b] >> 16) & wanted : !first;
    const auto combine = [&](bool x) {
      return logic == 0 ? x && other : logic == 1 ? x || other : x != other;
    };
    m[to.first] = combine(first);
    m[to.second] = combine(second);
  };
}

Run decode_testp(Decoder& decoder) {
  const int test = decoder.need_one_of("finite infinite number notanumber normal subnormal");
  const Type type = decoder.type();
  const Slot to = decoder.value(), from = decoder.value(type);
  return [=](Machine& m) {
    const double x = fabs(value_of(m[from], type));
    const bool finite = x < INFINITY;
    const bool tiny = x != 0 && x < (type.kind == Type::f32 ? 0x1p-126 : 0x1p-1022);
    const bool answers[] = {finite, x == INFINITY, x == x, x != x, finite && !tiny, tiny};
    m[to] = answers[test];
  };
}

Run decode_selp(Decoder& decoder) {
  const Type type = decoder.type();
  const Slot to = decoder.value(), a = decoder.value(type), b = decoder.value(type);
  const Slot choice = decoder.value();
  return [=](Machine& m) { m[to] = low_bits(m[m.holds(choice) ? a : b], type.bits); };
}

}  // namespace

Run decode_comparison(Decoder& decoder) {
  if (decoder.is("setp")) return decode_setp(decoder);
  if (decoder.is("testp")) return decode_testp(decoder);
  if (decoder.is("selp")) return decode_selp(decoder);
  return {};
}

}  // namespace pop_emulator::ptx
