// The host's machine code, reduced to a few actions that are the same on x86-64 and on aarch64.
// The decoders know what g++ and clang write without optimisation, and give up on the rest.
#pragma once

#include <cstdint>
#include <vector>

namespace pop_emulator::profiler {

using Pc = const uint8_t*;

constexpr uint8_t first_float_register = 32, spare_register = 64, no_register = 66;

struct Operand {
  enum Kind : uint8_t { none, in_register, immediate, in_memory };

  Kind kind = none;
  uint8_t base = no_register, index = no_register, shift = 0;
  int64_t value = 0;  // in memory, it lies at base + (index << shift) + value

  static Operand reg(int number) { return {in_register, static_cast<uint8_t>(number)}; }
  static Operand number(int64_t value) { return {immediate, no_register, no_register, 0, value}; }
  static Operand at(int base, int64_t offset) {
    return {in_memory, static_cast<uint8_t>(base), no_register, 0, offset};
  }
};

// Each is followed by its opposite.
enum class Condition : uint8_t {
  equal,
  not_equal,
  less,
  not_less,
  greater,
  not_greater,
  below,
  not_below,
  above,
  not_above,
  unordered,
  ordered,
};

enum class Action : uint8_t {
  // to = a, where a has `from_size` bytes if that is set
  move,
  extend_signed,
  address_of,
  merge_low,
  pack,
  // to = a op b
  add,
  subtract,
  multiply,
  multiply_high,
  divide,
  remainder,
  bit_and,
  bit_or,
  bit_xor,
  and_not,
  shift_left,
  shift_right,
  shift_signed,
  rotate,
  count_bits,
  float_add,
  float_multiply,
  float_fma,
  float_divide,
  float_sqrt,
  float_pick,
  float_mask,
  float_sign,
  float_round,
  float_resize,
  from_integer,
  to_integer,
  // set the flags, or use them
  compare,
  test,
  float_compare,
  set,
  select,
  copy_block,
  fill_block,  // c bytes, from a to `to`
  // end a run of instructions, and go to a
  branch,
  jump,
  call,
  leave,
  unknown,
};

struct Instruction {
  Action action;
  uint8_t size;  // in bytes
  Operand to = {}, a = {}, b = {}, c = {};
  uint8_t from_size = 0;
  Condition condition = Condition::equal;
  Pc end = nullptr;
};

struct Machine {
  // Adds the actions of the instruction at `pc`, and returns the address of the next.
  Pc (*decode)(Pc pc, std::vector<Instruction>& to);
  Pc (*skip_stub)(Pc function);  // of a shared library: to the function itself

  uint8_t stack_pointer, frame_pointer, second_result;
  int pushed_by_call;  // bytes
  int argument_count;  // of integers in registers
  uint8_t arguments[8];
};

extern const Machine x86_64, aarch64;

#ifdef __aarch64__
inline const Machine& host_machine = aarch64;
#else
inline const Machine& host_machine = x86_64;
#endif

bool is_in_program(const void* address);  // its code or its static data

}  // namespace pop_emulator::profiler
