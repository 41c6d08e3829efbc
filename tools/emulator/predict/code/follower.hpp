// Goes through the machine code as one thread did. follower.cpp finds the way, and calls.cpp knows
// what the functions on the way stand for.
#pragma once

#include <string_view>

#include "tools/emulator/predict/code/memory.hpp"
#include "tools/emulator/predict/code/operations.hpp"
#include "tools/emulator/predict/code/runs.hpp"

namespace pop_emulator::profiler {

class Follower {
 public:
  Follower(Program& program, const Lane& lane, const IsInvalid& is_invalid);
  Path follow(const Launch& launch);

 private:
  struct Frame {
    Run* resume;
    Value stack_pointer, frame_pointer;
    SiteId site;
    float weight;
    size_t guards;
    uint32_t depth;  // of its steps' context; 0 before the first
  };
  struct Guard {
    NodeId branch;
    Pc until;
  };

  // follower.cpp
  Value address_of(const Operand& operand);
  Value read(const Operand& operand, int size);
  void write(const Operand& operand, int size, Value value);
  void execute(const Instruction& instruction);
  Run* go_on(Run& run);
  Run* branch(Run& run);
  Run* jump(Run& from, Run& to);
  Run* call(Run& run);
  Run* enter(Run& from, Run& callee);
  Run* leave();
  Run* take_step(Run& run);
  Run* find_the_way_again();
  const Site* next_step();
  Event take_event();

  // calls.cpp
  Value argument(int n, int size = 8);
  Value float_argument(int n) { return registers_[first_float_register + n]; }
  void set_result(Value value);
  bool has_event_at(Pc pc) const;
  void announce_accesses(Pc pc, Value read_from, Value written_to);
  NodeId perform_deeds(Pc pc, NodeId input);
  NodeId inputs_of(const Routine& routine, Pc pc);
  Value call_maths(const Routine& routine);
  Value call_half_maths(bool on_pairs);
  void call_ptx(Pc pc);
  void call_wmma(Routine::Kind kind, Pc pc);
  NodeId read_fragment(int argument_of_kind);
  int fragment_bytes(int argument_of_kind);
  void call_routine(const Routine& routine, Pc pc);

  Program& program_;
  const Lane& lane_;
  const std::vector<float> weights_;
  size_t next_ = 0;  // event
  Path path_;

  Graph graph_;
  Loops loops_{graph_};
  Memory memory_;
  Value registers_[no_register + 1];
  uint64_t fresh_ = 0;  // the registers that were written since the last call
  Flags flags_;
  std::pair<Value, Flags> last_bool_;  // and the comparison that made it
  bool skips_l1_ = false;              // the next load
  std::vector<Frame> frames_;
  std::vector<Guard> guards_;
};

}  // namespace pop_emulator::profiler
