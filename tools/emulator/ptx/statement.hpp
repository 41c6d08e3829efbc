// An asm statement, parsed once into steps, and the registers on which a thread runs them.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tools/emulator/runtime/gang.hpp"

namespace pop_emulator::ptx {

// A register, or the place of a constant. The statement's operands %0, %1, ... come first.
using Slot = int;
constexpr int most_operands = 320, most_slots = 1024;
constexpr Slot zero_slot = most_operands, sink_slot = most_operands + 1;

struct Machine {
  const Call& call;
  uint64_t* registers;
  const uint64_t* arguments;  // of each operand that is an output, its variable's address
  const int* roles;

  uint64_t& operator[](Slot slot) const { return registers[slot]; }
  uint32_t word(Slot slot) const { return static_cast<uint32_t>(registers[slot]); }
  int integer(Slot slot) const { return static_cast<int>(registers[slot]); }
  bool holds(Slot slot) const { return word(slot) != 0; }
};

using Run = std::function<void(Machine&)>;

struct Step {
  Run run;  // empty for a branch
  size_t target = 0;
  Slot guard = -1;
  bool guard_holds = true;  // false for @!p
};

// A register that lives on from one statement to the next.
struct LastingRegister {
  std::string name;
  Slot slot;
  bool declared_here;
};

struct Statement {
  std::vector<Step> steps;
  std::vector<uint64_t> constants = {0, 0};  // what the slots from zero_slot on hold at first
  std::vector<LastingRegister> lasting;
  int operands = 0;
  bool has_wgmma = false;  // which may name accumulators that are in flight
};

// Thrown while parsing. It goes on a sentence that begins with a thread's name.
struct Rejection {
  enum Why { not_covered, malformed, too_new } why;
  std::string what;
};

Statement parse_statement(const std::string& text);
[[noreturn]] void reject(const Call& call, const Rejection& rejection);

// Reports a fault after which the kernel can go on, once for each place in the code.
void complain(const Call& call, Fault fault, const std::string& title, const std::string& what,
              const std::string& explanation);

// What the instructions of one file keep for as long as the gang runs.
template <class T>
T& state_of_gang(const Call& call) {
  return call.block.gang.meetings().kept<T>();
}

}  // namespace pop_emulator::ptx
