#include "tools/emulator/ptx/reductions.hpp"

namespace pop_emulator::ptx {
namespace {

template <class Word>
Change update_word(AtomicOp op, Type type, void* address, uint64_t operand, uint64_t expected) {
  Word* const word = static_cast<Word*>(address);
  Word before = __atomic_load_n(word, __ATOMIC_RELAXED), after;
  do {
    after = static_cast<Word>(combined(op, type, before, operand, expected));
  } while (
      !__atomic_compare_exchange_n(word, &before, after, true, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));
  return {before, after};
}

uint64_t combined_floats(AtomicOp op, Type type, uint64_t a, uint64_t b) {
  if (type.kind == Type::f32) return bits_of(float_of(a) + float_of(b));
  if (type.kind == Type::f64) return bits_of(double_of(a) + double_of(b));
  const HalfOp half_op = op == AtomicOp::min   ? HalfOp::min
                         : op == AtomicOp::max ? HalfOp::max
                                               : HalfOp::add;
  return type.pair ? half2_operation(type.format(), half_op, a, b)
                   : half_operation(type.format(), half_op, a, b);
}

}  // namespace

AtomicOp take_atomic_op(Decoder& decoder) {
  decoder.ignore("noftz");
  const auto op = static_cast<AtomicOp>(
      decoder.need_one_of("add - inc dec exch cas min max and or xor"));  // there is no sub
  const Type type = decoder.last_type();
  if (type.is_float() && !type.is_small_float() && op != AtomicOp::add) {
    decoder.malformed("can only add floats");
  }
  return op;
}

uint64_t combined(AtomicOp op, Type type, uint64_t old, uint64_t operand, uint64_t expected) {
  if (type.is_float()) return combined_floats(op, type, old, operand);
  const uint64_t a = widened(old, type), b = widened(operand, type);
  const bool less = type.is_signed() ? static_cast<int64_t>(a) < static_cast<int64_t>(b) : a < b;
  switch (op) {
    case AtomicOp::increment: return a >= b ? 0 : a + 1;
    case AtomicOp::decrement: return a == 0 || a > b ? b : a - 1;
    case AtomicOp::exchange: return b;
    case AtomicOp::swap_if: return a == widened(expected, type) ? b : a;
    case AtomicOp::min: return less ? a : b;
    case AtomicOp::max: return less ? b : a;
    case AtomicOp::bit_and: return a & b;
    case AtomicOp::bit_or: return a | b;
    case AtomicOp::bit_xor: return a ^ b;
    default: return a + b;
  }
}

Change update_atomically(AtomicOp op, Type type, void* address, uint64_t operand,
                         uint64_t expected) {
  switch (type.bits) {
    case 8: return update_word<uint8_t>(op, type, address, operand, expected);
    case 16: return update_word<uint16_t>(op, type, address, operand, expected);
    case 32: return update_word<uint32_t>(op, type, address, operand, expected);
    default: return update_word<uint64_t>(op, type, address, operand, expected);
  }
}

}  // namespace pop_emulator::ptx
