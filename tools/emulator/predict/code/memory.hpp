// Where a thread's values lie. Its stack is its registers, unless an index there is not a constant.
// A load from the GPU's memory is dropped if the value is still at hand, and joins its neighbours
// in shared memory if they are known to be aligned.
#pragma once

#include "tools/emulator/predict/code/loops.hpp"

namespace pop_emulator::profiler {

class Memory {
 public:
  static constexpr int64_t stack_top = int64_t{1} << 60, stack_bytes = 1 << 20;

  Memory(Graph& graph, const Loops& loops, Program& program, const IsInvalid& is_invalid)
      : graph_(graph), loops_(loops), program_(program), is_invalid_(is_invalid) {}

  Value load(Value address, int size);
  void store(Value address, int size, Value value);
  void copy(Value to, Value from, int64_t bytes);
  void fill(Value to, Value byte, int64_t bytes);

  // A hook has told of an access to the GPU's memory. The host's own instructions for it follow.
  void announce(Value address, Event event);
  NodeId perform(Event event, NodeId input);  // what the emulator did in a call

  uint32_t now() const { return static_cast<uint32_t>(writes_.size()); }

  bool steered_by_memory = false, steered_by_invalid = false;
  void note_steering(NodeId node);

 private:
  struct Write {
    int64_t address;
    int size;
    Value value;
  };
  struct Access {
    Value address;
    int size;
    SiteId site;
    Value value;  // of a load
  };
  struct Aliases {  // accesses that may be to the same place, for all that the compiler knows
    const void* array;
    uint64_t epoch;
    uint32_t last_form = 0;
    NodeId last_store = 0, last_elsewhere = 0;  // the latter had another form
  };

  static bool is_on_stack(Value address) {
    return address.offset < stack_top && address.offset >= stack_top - stack_bytes;
  }
  uint32_t& writer_of(int64_t address) { return grown_to(writers_, stack_top - address); }
  Value read_variable(int64_t address, int size);
  const Access* announced(Value address, bool writes) const;
  int piece_at(Value address, int64_t most);

  Aliases& aliases_of(const Site& site);
  Value load_from_gpu(Value address, Event event);
  NodeId access_node(Value address, Event event, const Aliases& aliases, int& offset);
  void note_store(const Site& site, Value address, NodeId data);
  void forget_all();

  Graph& graph_;
  const Loops& loops_;
  Program& program_;
  const IsInvalid& is_invalid_;

  std::vector<Write> writes_ = {{}};
  std::vector<uint32_t> writers_;  // of each byte of the stack
  std::vector<Access> accesses_;
  std::vector<Aliases> aliases_;
  uint64_t epochs_ = 0;
  Table at_hand_, wide_;
  std::vector<Value> values_at_hand_ = {{}};
  bool shared_is_invalid_ = false;
};

}  // namespace pop_emulator::profiler
