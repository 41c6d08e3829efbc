#include <cstring>

#include "tools/emulator/predict/code/machine.hpp"

namespace pop_emulator::profiler {
namespace {

enum { rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi };

class X86Decoder {
 public:
  X86Decoder(Pc pc, std::vector<Instruction>& to) : at_(pc), to_(to), first_(to.size()) {}

  Pc decode() {
    const int opcode = read_prefixes();
    map_ == 0 ? one_byte(opcode) : map_ == 1 ? two_bytes(opcode) : three_bytes(opcode);
    for (size_t n = first_; n < to_.size(); ++n) {
      for (Operand* operand : {&to_[n].to, &to_[n].a, &to_[n].b, &to_[n].c}) {
        if (operand->base != from_next_instruction) continue;
        operand->base = no_register;
        operand->value += reinterpret_cast<intptr_t>(at_);
      }
    }
    return at_;
  }

 private:
  using A = Action;
  static constexpr uint8_t from_next_instruction = no_register + 1;

  int read_prefixes() {
    for (;; ++at_) {
      if (*at_ == 0x66) narrow_ = true;
      if (*at_ == 0xf2 || *at_ == 0xf3) repeat_ = *at_;
      if (*at_ == 0x64) in_thread_storage_ = true;
      if (!*at_ || !std::strchr("\x66\xf2\xf3\x64\x2e\x3e\x67\xf0", *at_)) break;
    }
    if ((*at_ & 0xf0) == 0x40) rex_ = *at_++;
    if (*at_ == 0xc4 || *at_ == 0xc5) {
      const bool is_long = *at_++ == 0xc4;
      rex_ = 0x40 | (~*at_ >> 5 & (is_long ? 7 : 4));
      map_ = is_long ? *at_++ & 3 : 1;
      const int last = *at_++;
      if (is_long) rex_ |= last >> 4 & 8;
      vex_source_ = ~last >> 3 & 15;
      vector_size_ = last & 4 ? 32 : 16;
      narrow_ = (last & 3) == 1;
      repeat_ = (last & 3) == 2 ? 0xf3 : (last & 3) == 3 ? 0xf2 : 0;
    } else if (*at_ == 0x0f) {
      ++at_;
      map_ = *at_ == 0x38 ? 2 : *at_ == 0x3a ? 3 : 1;
      at_ += map_ > 1;
    }
    return *at_++;
  }

  int64_t take(int bytes) {
    int64_t value = 0;
    std::memcpy(&value, at_, bytes);
    at_ += bytes;
    const int unused = 64 - 8 * bytes;
    return static_cast<int64_t>(static_cast<uint64_t>(value) << unused) >> unused;
  }
  Operand immediate(int size) { return Operand::number(take(size == 8 ? 4 : size)); }
  Operand target(int bytes) {
    const int64_t distance = take(bytes);
    return Operand::number(reinterpret_cast<intptr_t>(at_) + distance);
  }

  // Sets reg_ and rm_, from the ModRM byte and what follows it.
  void read_operands(bool reg_is_float = false, bool rm_is_float = false) {
    const int mode = *at_ >> 6, low = *at_ & 7;
    group_ = *at_++ >> 3 & 7;
    reg_ = Operand::reg(group_ + (rex_ & 4) * 2 + first_float_register * reg_is_float);
    rm_ = Operand::reg(low + (rex_ & 1) * 8 + first_float_register * rm_is_float);
    if (mode == 3) return;
    rm_ = Operand::at(low + (rex_ & 1) * 8, 0);
    bool far = mode == 2;
    if (low == rsp) {
      const int sib = *at_++, index = (sib >> 3 & 7) + (rex_ & 2) * 4;
      rm_.base = (sib & 7) + (rex_ & 1) * 8;
      rm_.index = index == rsp ? no_register : index;
      rm_.shift = sib >> 6;
      if (mode == 0 && (sib & 7) == rbp) rm_.base = no_register, far = true;
    } else if (mode == 0 && low == rbp) {
      rm_.base = from_next_instruction;
      far = true;
    }
    if (far || mode == 1) rm_.value = take(far ? 4 : 1);
    const bool is_thread_pointer = in_thread_storage_ && rm_.base == no_register && rm_.value == 0;
    if (is_thread_pointer) rm_ = Operand::number(0);
  }

  int word() const { return rex_ & 8 ? 8 : narrow_ ? 2 : 4; }
  int size_by(int opcode) const { return opcode & 1 ? word() : 1; }
  int float_size() const { return repeat_ == 0xf2 || (narrow_ && !repeat_) ? 8 : 4; }
  Operand first_source() const {
    return vex_source_ < 0 ? reg_ : Operand::reg(first_float_register + vex_source_);
  }

  Instruction& emit(Action action, int size, Operand to, Operand a = {}, Operand b = {},
                    Operand c = {}) {
    to_.push_back({action, static_cast<uint8_t>(size), to, a, b, c});
    return to_.back();
  }

  static Condition condition(int code) {
    using C = Condition;
    constexpr C all[] = {C::unordered, C::ordered,   C::below,       C::not_below,
                         C::equal,     C::not_equal, C::not_above,   C::above,
                         C::less,      C::not_less,  C::unordered,   C::ordered,
                         C::less,      C::not_less,  C::not_greater, C::greater};
    return all[code & 15];
  }

  void arithmetic(int kind, int size, Operand to, Operand from) {
    constexpr Action all[] = {A::add,     A::bit_or,   A::add,     A::subtract,
                              A::bit_and, A::subtract, A::bit_xor, A::compare};
    const Action action = all[kind];
    if (action == A::subtract || action == A::compare) emit(A::compare, size, {}, to, from);
    if (action == A::compare) return;
    emit(action, size, to, to, from);
    if (action != A::subtract && to.kind == Operand::in_register) emit(A::test, size, {}, to, to);
  }

  void shift(int size, Operand count) {
    constexpr Action all[] = {A::rotate,     A::rotate,      A::rotate,     A::rotate,
                              A::shift_left, A::shift_right, A::shift_left, A::shift_signed};
    emit(all[group_], size, rm_, rm_, count);
    emit(A::test, size, {}, rm_, rm_);
  }

  void push(Operand value) {
    emit(A::move, 8, Operand::at(rsp, -8), value);
    emit(A::add, 8, Operand::reg(rsp), Operand::reg(rsp), Operand::number(-8));
  }

  void pop(Operand to) {
    emit(A::move, 8, to, Operand::at(rsp, 0));
    emit(A::add, 8, Operand::reg(rsp), Operand::reg(rsp), Operand::number(8));
  }

  void string_move(int opcode) {
    const Operand bytes = Operand::reg(spare_register), to = Operand::reg(rdi);
    const Operand count = repeat_ ? Operand::reg(rcx) : Operand::number(1);
    const bool copies = opcode < 0xa6;
    emit(A::multiply, 8, bytes, count, Operand::number(size_by(opcode)));
    emit(copies ? A::copy_block : A::fill_block, 8, to, Operand::reg(copies ? rsi : rax), {},
         bytes);
    emit(A::add, 8, to, to, bytes);
    if (copies) emit(A::add, 8, Operand::reg(rsi), Operand::reg(rsi), bytes);
  }

  void unary(int size) {
    const Operand low = Operand::reg(rax), high = Operand::reg(rdx);
    const Operand spare = Operand::reg(spare_register);
    if (group_ < 2) return void(emit(A::test, size, {}, rm_, immediate(size)));
    if (group_ == 2) return void(emit(A::bit_xor, size, rm_, rm_, Operand::number(-1)));
    if (group_ == 3) return void(emit(A::subtract, size, rm_, Operand::number(0), rm_));
    emit(A::move, size, spare, rm_);
    if (size > 1) emit(group_ < 6 ? A::multiply_high : A::remainder, size, high, low, spare);
    emit(group_ < 6 ? A::multiply : A::divide, size, low, low, spare);
  }

  void one_byte(int op) {
    const Operand in_opcode = Operand::reg((op & 7) + (rex_ & 1) * 8), a = Operand::reg(rax);
    const int size = size_by(op);
    if (op < 0x40 && (op & 7) < 4) {
      read_operands();
      return arithmetic(op >> 3, size, op & 2 ? reg_ : rm_, op & 2 ? rm_ : reg_);
    }
    if (op < 0x40 && (op & 7) < 6) return arithmetic(op >> 3, size, a, immediate(size));
    if (op >= 0x50 && op < 0x60) return op < 0x58 ? push(in_opcode) : pop(in_opcode);
    if ((op & 0xf0) == 0x70)
      return void(emit(A::branch, 8, {}, target(1)).condition = condition(op));
    if ((op & 0xf0) == 0xb0) {
      const int bytes = op & 8 ? word() : 1;
      return void(emit(A::move, bytes, in_opcode, Operand::number(take(bytes))));
    }
    switch (op) {
      case 0x68:
      case 0x6a: return push(immediate(op == 0x68 ? 4 : 1));
      case 0x90: return;
      case 0x98: return void(emit(A::extend_signed, word(), a, a).from_size = word() / 2);
      case 0x99:
        return void(
            emit(A::shift_signed, word(), Operand::reg(rdx), a, Operand::number(8 * word() - 1)));
      case 0xa4:
      case 0xa5:
      case 0xaa:
      case 0xab: return string_move(op);
      case 0xa8:
      case 0xa9: return void(emit(A::test, size, {}, a, immediate(size)));
      case 0xc3: return void(emit(A::leave, 8, {}));
      case 0xc9:
        return emit(A::move, 8, Operand::reg(rsp), Operand::reg(rbp)), pop(Operand::reg(rbp));
      case 0xe8: return void(emit(A::call, 8, {}, target(4)));
      case 0xe9:
      case 0xeb: return void(emit(A::jump, 8, {}, target(op == 0xe9 ? 4 : 1)));
      default: return with_operands(op, size);
    }
  }

  void with_operands(int op, int size) {
    read_operands();
    const Operand spare = Operand::reg(spare_register);
    switch (op) {
      case 0x63: return void(emit(A::extend_signed, 8, reg_, rm_).from_size = 4);
      case 0x69:
      case 0x6b:
        return void(emit(A::multiply, word(), reg_, rm_, immediate(op == 0x69 ? word() : 1)));
      case 0x80:
      case 0x81:
      case 0x83: return arithmetic(group_, size, rm_, immediate(op == 0x81 ? size : 1));
      case 0x84:
      case 0x85: return void(emit(A::test, size, {}, rm_, reg_));
      case 0x86:
      case 0x87:
        emit(A::move, size, spare, rm_);
        emit(A::move, size, rm_, reg_);
        return void(emit(A::move, size, reg_, spare));
      case 0x88:
      case 0x89: return void(emit(A::move, size, rm_, reg_));
      case 0x8a:
      case 0x8b: return void(emit(size == 2 ? A::merge_low : A::move, size, reg_, rm_));
      case 0x8d: return void(emit(A::address_of, word(), reg_, rm_));
      case 0xc0:
      case 0xc1: return shift(size, immediate(1));
      case 0xc6:
      case 0xc7: return void(emit(A::move, size, rm_, immediate(size)));
      case 0xd0:
      case 0xd1: return shift(size, Operand::number(1));
      case 0xd2:
      case 0xd3: return shift(size, Operand::reg(rcx));
      case 0xf6:
      case 0xf7: return unary(size);
      case 0xfe:
      case 0xff:
        if (group_ < 2) return arithmetic(0, size, rm_, Operand::number(group_ ? -1 : 1));
        return group_ == 6 ? push(rm_) : void(emit(group_ == 2 ? A::call : A::jump, 8, {}, rm_));
      default: emit(A::unknown, 8, {});
    }
  }

  void two_bytes(int op) {
    if (op == 0x77) return;
    if (op == 0x05 || op == 0x0b) return void(emit(A::unknown, 8, {}));
    if ((op & 0xf0) == 0x80)
      return void(emit(A::branch, 8, {}, target(4)).condition = condition(op));
    if ((op & 0xf8) == 0xc8) {
      const Operand swapped = Operand::reg((op & 7) + (rex_ & 1) * 8);
      return void(emit(A::rotate, word(), swapped, swapped, Operand::number(8)));
    }
    const bool on_integers =
        (op >= 0x18 && op < 0x20) || (op & 0xf0) == 0x40 || (op >= 0x90 && op < 0xc2);
    if (!on_integers) return on_floats(op);
    read_operands();
    if (op < 0x20) return;
    if (op < 0x50) return void(emit(A::select, word(), reg_, rm_, reg_).condition = condition(op));
    if (op < 0xa0) return void(emit(A::set, 1, rm_).condition = condition(op));
    switch (op) {
      case 0xa3: return void(emit(A::test, word(), {}, rm_, reg_));
      case 0xba: return void(emit(A::test, word(), {}, rm_, immediate(1)));
      case 0xa4:
      case 0xac: ++at_; [[fallthrough]];
      case 0xa5:
      case 0xad: return void(emit(A::rotate, word(), rm_, rm_, reg_));
      case 0xaf: return void(emit(A::multiply, word(), reg_, reg_, rm_));
      case 0xb6:
      case 0xb7: return void(emit(A::move, word(), reg_, rm_).from_size = 1 + (op & 1));
      case 0xbe:
      case 0xbf: return void(emit(A::extend_signed, word(), reg_, rm_).from_size = 1 + (op & 1));
      case 0xb8:
      case 0xbc:
      case 0xbd: return void(emit(A::count_bits, word(), reg_, rm_));
      default: emit(A::unknown, 8, {});
    }
  }

  void on_floats(int op) {
    const bool from_integer = op == 0x2a || op == 0x6e || op == 0xc4 || (op == 0x7e && !repeat_);
    read_operands(op != 0x2c && op != 0x2d && op != 0x50 && op != 0xc5, !from_integer);
    if ((op >= 0x70 && op <= 0x73) || op == 0xc2 || (op >= 0xc4 && op <= 0xc6)) ++at_;
    const int size = float_size(), integer_size = rex_ & 8 ? 8 : 4;
    const auto binary = [&](Action action, int bytes) {
      emit(action, bytes, reg_, first_source(), rm_);
    };
    switch (op) {
      case 0x10: return void(emit(A::move, repeat_ ? size : vector_size_, reg_, rm_));
      case 0x11: return void(emit(A::move, repeat_ ? size : vector_size_, rm_, reg_));
      case 0x12: return void(emit(A::move, 8, reg_, rm_));
      case 0x13:
      case 0xd6: return void(emit(A::move, 8, rm_, reg_));
      case 0x14:
      case 0x62: return binary(A::pack, op == 0x14 ? size : 4);
      case 0x16:
      case 0x6c: return binary(A::pack, 8);
      case 0x28:
      case 0x6f: return void(emit(A::move, vector_size_, reg_, rm_));
      case 0x29:
      case 0x7f: return void(emit(A::move, vector_size_, rm_, reg_));
      case 0x2a: return void(emit(A::from_integer, size, reg_, rm_).from_size = integer_size);
      case 0x2c:
      case 0x2d: return void(emit(A::to_integer, integer_size, reg_, rm_).from_size = size);
      case 0x2e:
      case 0x2f: return void(emit(A::float_compare, size, {}, reg_, rm_));
      case 0x51: return void(emit(A::float_sqrt, size, reg_, rm_));
      case 0x54:
      case 0xdb: return binary(A::bit_and, 8);
      case 0x55:
      case 0xdf: return void(emit(A::and_not, 8, reg_, rm_, first_source()));
      case 0x56:
      case 0xeb: return binary(A::bit_or, 8);
      case 0x57:
      case 0xef: return binary(A::bit_xor, 8);
      case 0x58: return binary(A::float_add, size);
      case 0x5c:
        return void(emit(A::float_add, size, reg_, first_source(), rm_).condition =
                        Condition::less);
      case 0x59: return binary(A::float_multiply, size);
      case 0x5a: return void(emit(A::float_resize, 12 - size, reg_, rm_).from_size = size);
      case 0x5d:
      case 0x5f: return binary(A::float_pick, size);
      case 0x5e: return binary(A::float_divide, size);
      case 0x6e: return void(emit(A::move, integer_size, reg_, rm_));
      case 0x7e:
        return void(repeat_ ? emit(A::move, 8, reg_, rm_) : emit(A::move, integer_size, rm_, reg_));
      case 0xc2: return binary(A::float_mask, size);
      default: emit(A::move, 8, reg_, rm_);
    }
  }

  void three_bytes(int op) {
    const bool on_integers = op >= 0xf0;
    read_operands(!on_integers, !on_integers);
    at_ += map_ == 3;
    const int size = rex_ & 8 ? 8 : 4;
    if (on_integers) {
      const Operand other = vex_source_ < 0 ? rm_ : Operand::reg(vex_source_);
      const Action action = op != 0xf7 ? A::rotate : narrow_ ? A::shift_left : A::shift_right;
      emit(action, size, reg_, rm_, other);
    } else if (map_ == 2 && op >= 0x96 && op < 0xc0) {
      emit(A::float_fma, size, reg_, reg_, first_source(), rm_);
    } else if (map_ == 3 && (op == 0x0a || op == 0x0b)) {
      emit(A::float_round, op == 0x0a ? 4 : 8, reg_, rm_);
    } else {
      emit(A::move, 8, reg_, first_source());
    }
  }

  Pc at_;
  std::vector<Instruction>& to_;
  const size_t first_;
  bool narrow_ = false, in_thread_storage_ = false;
  int repeat_ = 0, rex_ = 0, map_ = 0, group_ = 0, vex_source_ = -1, vector_size_ = 16;
  Operand reg_, rm_;
};

// A stub jumps through a table, after at most two instructions that do nothing of note.
Pc skip_x86_stub(Pc function) {
  std::vector<Instruction> stub;
  Pc at = function;
  for (int n = 0; n < 3 && stub.size() < 2; ++n) {
    at = X86Decoder(at, stub).decode();
    if (stub.empty()) continue;
    const Instruction& last = stub.back();
    if (last.action == Action::jump && last.a.kind == Operand::in_memory &&
        last.a.base == no_register) {
      return *reinterpret_cast<const Pc*>(last.a.value);
    }
  }
  return function;
}

}  // namespace

const Machine x86_64 = {
    [](Pc pc, std::vector<Instruction>& to) { return X86Decoder(pc, to).decode(); },
    skip_x86_stub,
    rsp,
    rbp,
    rdx,
    8,
    6,
    {rdi, rsi, rdx, rcx, 8, 9}};

}  // namespace pop_emulator::profiler
