// What an optimiser makes of one arithmetic action of the host.
#pragma once

#include "tools/emulator/predict/code/graph.hpp"
#include "tools/emulator/predict/code/machine.hpp"

namespace pop_emulator::profiler {

struct Flags {  // what was last compared
  Action action = Action::compare;
  int size = 4;
  Value a, b;
};

Value operate(Graph& graph, const Instruction& instruction, Value a, Value b, Value c);
Value predicate(Graph& graph, const Flags& flags, Condition condition);  // 0 or 1

}  // namespace pop_emulator::profiler
