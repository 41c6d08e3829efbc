#include <cstring>

#include "tools/emulator/predict/code/machine.hpp"

namespace pop_emulator::profiler {
namespace {

class ArmDecoder {
 public:
  ArmDecoder(Pc pc, std::vector<Instruction>& to) : pc_(pc), to_(to) { std::memcpy(&word_, pc, 4); }

  Pc decode() {
    const unsigned group = bits(25, 4);
    if ((group & 14) == 8) {
      with_immediate();
    } else if ((group & 14) == 10) {
      control();
    } else if ((group & 5) == 4) {
      transfer();
    } else if ((group & 7) == 5) {
      with_registers();
    } else if ((group & 7) == 7) {
      on_floats();
    } else {
      emit(A::unknown, 8, {});
    }
    return pc_ + 4;
  }

 private:
  using A = Action;

  unsigned bits(int first, int count) const { return word_ >> first & ((1u << count) - 1); }
  bool bit(int place) const { return bits(place, 1); }
  int64_t signed_bits(int first, int count) const {
    return static_cast<int32_t>(word_ << (32 - first - count)) >> (32 - count);
  }
  int size() const { return bit(31) ? 8 : 4; }

  // Register 31 is the stack pointer in some places, and zero in the others.
  Operand x_or_sp(int first) const { return Operand::reg(bits(first, 5)); }
  Operand x(int first) const { return bits(first, 5) == 31 ? number(0) : x_or_sp(first); }
  Operand v(int first) const { return Operand::reg(first_float_register + bits(first, 5)); }
  static Operand number(int64_t value) { return Operand::number(value); }
  static Operand spare(int which = 0) { return Operand::reg(spare_register + which); }
  Operand target(int first, int count) const {
    return number(reinterpret_cast<intptr_t>(pc_) + 4 * signed_bits(first, count));
  }

  Instruction& emit(Action action, int size, Operand to, Operand a = {}, Operand b = {},
                    Operand c = {}) {
    to_.push_back({action, static_cast<uint8_t>(size), to, a, b, c});
    return to_.back();
  }

  Condition condition(int first) const {
    using C = Condition;
    constexpr C all[] = {C::equal,   C::not_equal,   C::not_below, C::below,
                         C::less,    C::not_less,    C::unordered, C::ordered,
                         C::above,   C::not_above,   C::not_less,  C::less,
                         C::greater, C::not_greater, C::ordered,   C::ordered};
    return all[bits(first, 4)];
  }

  void add_or_subtract(Operand to, Operand a, Operand b) {
    const bool subtracts = bit(30), sets_flags = bit(29);
    if (sets_flags && !subtracts) emit(A::subtract, size(), spare(1), number(0), b);
    if (sets_flags) emit(A::compare, size(), {}, a, subtracts ? b : spare(1));
    emit(subtracts ? A::subtract : A::add, size(), sets_flags ? x(0) : to, a, b);
  }

  void logic(Operand to, Operand b) {
    constexpr Action all[] = {A::bit_and, A::bit_or, A::bit_xor, A::bit_and};
    if (bits(29, 2) == 3) emit(A::test, size(), {}, x(5), b);
    emit(all[bits(29, 2)], size(), bits(29, 2) == 3 ? x(0) : to, x(5), b);
  }

  // A run of ones, rotated, and repeated to fill the register.
  int64_t bit_pattern() const {
    const int length = 1 << (31 - __builtin_clz(bit(22) << 6 | (~bits(10, 6) & 63) | 1));
    const int ones = (bits(10, 6) & (length - 1)) + 1, rotation = bits(16, 6) & (length - 1);
    uint64_t pattern = 0;
    for (int n = 0; n < 64; ++n) pattern |= uint64_t{(n + rotation) % length < ones} << n;
    return static_cast<int64_t>(pattern);
  }

  void bit_field() {
    const int rotation = bits(16, 6), top = bits(10, 6), kind = bits(29, 2), width = 8 * size();
    if (kind == 1) return void(emit(A::rotate, size(), x(0), x(0), x(5)));  // inserts a field
    if (rotation == 0 && (top == 7 || top == 15 || top == 31)) {
      emit(kind ? A::move : A::extend_signed, size(), x(0), x(5)).from_size = (top + 1) / 8;
    } else if (top < rotation) {
      emit(A::shift_left, size(), x(0), x(5), number(width - rotation));
    } else {
      emit(kind ? A::shift_right : A::shift_signed, size(), x(0), x(5), number(rotation));
      if (top < width - 1)
        emit(A::bit_and, size(), x(0), x(0), number((2ull << (top - rotation)) - 1));
    }
  }

  void with_immediate() {
    const intptr_t here = reinterpret_cast<intptr_t>(pc_);
    const int64_t distance = signed_bits(5, 19) * 4 + bits(29, 2);
    const uint64_t half = uint64_t{bits(5, 16)} << 16 * bits(21, 2);
    switch (bits(23, 3)) {
      case 0:
      case 1:
        return void(emit(A::move, 8, x(0),
                         number(bit(31) ? (here & -4096) + distance * 4096 : here + distance)));
      case 2: return add_or_subtract(x_or_sp(0), x_or_sp(5), number(bits(10, 12) << 12 * bit(22)));
      case 4: return logic(x_or_sp(0), number(bit_pattern()));
      case 5:
        if (bits(29, 2) != 3)
          return void(emit(A::move, size(), x(0), number(bit(30) ? half : ~half)));
        emit(A::bit_and, size(), x(0), x(0), number(~(uint64_t{0xffff} << 16 * bits(21, 2))));
        return void(emit(A::bit_or, size(), x(0), x(0), number(half)));
      case 6: return bit_field();
      default: emit(A::rotate, size(), x(0), x(5), x(16));
    }
  }

  void control() {
    const Condition on_zero = bit(24) ? Condition::not_equal : Condition::equal;
    if (bits(26, 5) == 5) {
      emit(bit(31) ? A::call : A::jump, 8, {}, target(0, 26));
    } else if (bits(24, 8) == 0x54) {
      emit(A::branch, 8, {}, target(5, 19)).condition = condition(0);
    } else if (bits(25, 6) == 0x1a) {
      emit(A::compare, size(), {}, x(0), number(0));
      emit(A::branch, 8, {}, target(5, 19)).condition = on_zero;
    } else if (bits(25, 6) == 0x1b) {
      emit(A::test, size(), {}, x(0), number(uint64_t{1} << (32 * bit(31) + bits(19, 5))));
      emit(A::branch, 8, {}, target(5, 14)).condition = on_zero;
    } else if (bits(25, 7) == 0x6b) {
      emit(bits(21, 2) == 2 ? A::leave : bit(21) ? A::call : A::jump, 8, {}, x(5));
    } else if (bits(22, 10) == 0x354) {
      if (bit(21)) emit(A::move, 8, x(0), number(0));  // the thread pointer
    } else {
      emit(A::unknown, 8, {});
    }
  }

  void move(bool loads, bool is_signed, int bytes, Operand reg, Operand place) {
    if (!loads) return void(emit(A::move, bytes, place, reg));
    if (!is_signed) return void(emit(A::move, bytes, reg, place));
    emit(A::extend_signed, 8, reg, place).from_size = static_cast<uint8_t>(bytes);
  }

  void transfer_pair() {
    const bool floats = bit(26);
    const int bytes = floats ? 4 << bits(30, 2) : 4 << bit(31), mode = bits(23, 2);
    const int64_t offset = signed_bits(15, 7) * bytes;
    emit(A::add, 8, spare(), x_or_sp(5), number(mode == 1 ? 0 : offset));
    if (mode & 1) emit(A::add, 8, x_or_sp(5), x_or_sp(5), number(offset));
    for (const int n : {0, 1}) {
      move(bit(22), !floats && bit(30), bytes, floats ? v(10 * n) : x(10 * n),
           Operand::at(spare_register, n * bytes));
    }
  }

  void transfer() {
    if (bits(28, 2) == 2) return transfer_pair();
    const bool floats = bit(26);
    const Operand reg = floats ? v(0) : x(0);
    if (bits(28, 2) == 1) {
      return move(true, false, 4 << bit(30), reg, Operand::at(no_register, target(5, 19).value));
    }
    const int scale = floats && bit(23) ? 4 : bits(30, 2);
    const bool loads = floats ? bit(22) : bits(22, 2) != 0, is_signed = !floats && bit(23);
    Operand place = Operand::at(bits(5, 5), 0);
    if (bits(28, 2) == 0) return move(bit(22), false, floats ? 16 : 1 << scale, reg, place);
    if (bit(24)) {
      place.value = int64_t{bits(10, 12)} << scale;
    } else if (bit(21)) {
      emit(A::extend_signed, 8, spare(), x(16)).from_size = bit(13) ? 8 : 4;
      place.index = spare_register;
      place.shift = bit(12) ? scale : 0;
    } else if (bits(10, 2) != 1) {
      place.value = signed_bits(12, 9);
    }
    move(loads, is_signed, 1 << scale, reg, place);
    if (!bit(24) && !bit(21) && bit(10))
      emit(A::add, 8, x_or_sp(5), x_or_sp(5), number(signed_bits(12, 9)));
  }

  Operand shifted(Operand value, int kind, int count) {
    constexpr Action all[] = {A::shift_left, A::shift_right, A::shift_signed, A::rotate};
    if (count == 0) return value;
    emit(all[kind], size(), spare(), value, number(count));
    return spare();
  }

  void multiply_and_add() {
    const int kind = bits(21, 3);
    if (kind & 2) return void(emit(A::multiply_high, 8, x(0), x(5), x(16)));
    for (const int n : {0, 1}) {
      const Action widen = kind == 1 ? A::extend_signed : A::move;
      emit(widen, size(), spare(n), x(n ? 16 : 5)).from_size = kind ? 4 : size();
    }
    emit(A::multiply, size(), spare(), spare(), spare(1));
    emit(bit(15) ? A::subtract : A::add, size(), x(0), x(10), spare());
  }

  void choose() {
    Operand other = x(16);
    if (bit(30)) emit(A::subtract, size(), spare(), number(bit(10) ? 0 : -1), other);
    if (!bit(30) && bit(10)) emit(A::add, size(), spare(), other, number(1));
    if (bit(30) || bit(10)) other = spare();
    emit(A::select, size(), x(0), x(5), other).condition = condition(12);
  }

  void with_registers() {
    if (!bit(28) && !bit(24)) {
      const Operand b = shifted(x(16), bits(22, 2), bits(10, 6));
      if (bit(21) && bits(29, 2) == 0) return void(emit(A::and_not, size(), x(0), x(5), b));
      if (bit(21)) emit(A::bit_xor, size(), spare(), b, number(-1));
      logic(x(0), bit(21) ? spare() : b);
    } else if (!bit(28) && !bit(21)) {
      add_or_subtract(x(0), x(5), shifted(x(16), bits(22, 2), bits(10, 6)));
    } else if (!bit(28)) {
      emit(bit(15) ? A::extend_signed : A::move, 8, spare(), x(16)).from_size = 1 << bits(13, 2);
      add_or_subtract(x_or_sp(0), x_or_sp(5), shifted(spare(), 0, bits(10, 3)));
    } else if (bit(24)) {
      multiply_and_add();
    } else if (bits(21, 3) == 4) {
      choose();
    } else if (bits(21, 3) == 2) {
      emit(A::compare, size(), {}, x(5), bit(11) ? number(bits(16, 5)) : x(16));
    } else if (bits(21, 3) == 0) {
      emit(A::add, size(), x(0), x(5), x(16));
    } else if (bit(30)) {
      emit(A::count_bits, size(), x(0), x(5));
    } else {
      constexpr Action shifts[] = {A::shift_left, A::shift_right, A::shift_signed, A::rotate};
      emit(bit(13) ? shifts[bits(10, 2)] : A::divide, size(), x(0), x(5), x(16));
    }
  }

  void between_integer_and_float(int bytes) {
    const int kind = bits(16, 3);
    if (kind == 6) return void(emit(A::move, size(), x(0), v(5)));
    if (kind == 7 && bit(19)) return void(emit(A::pack, 8, v(0), v(0), x(5)));
    if (kind == 7) return void(emit(A::move, size(), v(0), x(5)));
    if (kind == 2 || kind == 3)
      return void(emit(A::from_integer, bytes, v(0), x(5)).from_size = size());
    emit(A::to_integer, size(), x(0), v(5)).from_size = static_cast<uint8_t>(bytes);
  }

  void on_one_float(int bytes) {
    constexpr Action first[] = {A::move, A::float_sign, A::float_sign, A::float_sqrt};
    const int kind = bits(15, 6);
    if (kind / 4 == 1) return void(emit(A::float_resize, 12 - bytes, v(0), v(5)).from_size = bytes);
    emit(kind < 4 ? first[kind] : A::float_round, bytes, v(0), v(5));
  }

  void on_vectors() {
    const int bytes = bit(22) ? 8 : 4;
    if (bits(19, 9) == 0x1e0 && bit(10)) {
      emit(A::move, 8, v(0), number(bits(16, 3) << 5 | bits(5, 5)));
    } else if (bits(28, 4) % 2 && bits(10, 12) == 0x876) {
      emit(A::from_integer, bytes, v(0), v(5)).from_size = static_cast<uint8_t>(bytes);
    } else if (bits(28, 4) % 2 && bits(10, 12) == 0x86e) {
      emit(A::to_integer, bytes, v(0), v(5)).from_size = static_cast<uint8_t>(bytes);
    } else if (bits(21, 9) == 0x70 && bits(10, 6) == 0x0f) {
      emit(A::move, bit(30) ? 8 : 4, x(0), v(5));
    } else {
      emit(A::move, 16, v(0), v(5));
    }
  }

  void on_floats() {
    if (!bit(28) || bit(30)) return on_vectors();
    const int bytes = bit(22) ? 8 : 4, kind = bits(12, 4);
    if (bit(24)) return void(emit(A::float_fma, bytes, v(0), v(5), v(16), v(10)));
    if (!bit(21) || bits(10, 6) == 0) return between_integer_and_float(bytes);
    if (bits(10, 5) == 16) return on_one_float(bytes);
    if (bits(10, 4) == 8)
      return void(emit(A::float_compare, bytes, {}, v(5), bit(3) ? number(0) : v(16)));
    if (bits(10, 3) == 4)
      return void(emit(A::move, bytes, v(0), number(bits(13, 8) << 19 | 1 << 29)));
    if (bits(10, 2) == 1) return void(emit(A::float_compare, bytes, {}, v(5), v(16)));
    if (bits(10, 2) == 3)
      return void(emit(A::select, bytes, v(0), v(5), v(16)).condition = condition(12));
    const Action action = kind == 1       ? A::float_divide
                          : kind % 8 == 0 ? A::float_multiply
                          : kind < 4      ? A::float_add
                                          : A::float_pick;
    emit(action, bytes, v(0), v(5), v(16)).condition =
        kind == 3 ? Condition::less : Condition::equal;
  }

  const Pc pc_;
  std::vector<Instruction>& to_;
  uint32_t word_;
};

// A stub loads the page of a table into x16, and the function's address from there into x17.
Pc skip_arm_stub(Pc function) {
  std::vector<Instruction> stub;
  for (Pc at = function; at < function + 12 && stub.size() < 2;) at = ArmDecoder(at, stub).decode();
  if (stub.size() < 2 || stub[0].to.base != 16 || stub[0].a.kind != Operand::immediate ||
      stub[1].to.base != 17 || stub[1].a.kind != Operand::in_memory) {
    return function;
  }
  return *reinterpret_cast<const Pc*>(stub[0].a.value + stub[1].a.value);
}

}  // namespace

const Machine aarch64 = {
    [](Pc pc, std::vector<Instruction>& to) { return ArmDecoder(pc, to).decode(); },
    skip_arm_stub,
    31,
    29,
    1,
    0,
    8,
    {0, 1, 2, 3, 4, 5, 6, 7}};

}  // namespace pop_emulator::profiler
