// The instructions that a GPU would run for one thread. The checked program is not optimised, so we
// follow its machine code along the thread's trace, and optimise as we go: constants are folded,
// variables live in registers, and what is computed twice, or for nothing, is dropped.
#pragma once

#include <functional>

#include "tools/emulator/predict/code/recipes.hpp"
#include "tools/emulator/predict/trace/trace.hpp"

namespace pop_emulator::profiler {

using NodeId = uint32_t;  // 0 for none

enum class Role : uint8_t {
  compute,
  alias,       // another name for its first input, or a part of it, once all inputs are there
  deed,        // what its site says
  store_data,  // the value of the store before it
  branch,
  turn,  // the jump back of a loop that is not unrolled: no instruction moves across it
};

struct Node {
  Role role = Role::alias;
  uint8_t registers = 0;    // that its result takes
  uint8_t multiple_of = 1;  // up to 16
  bool live = false;
  bool is_data = false;  // it comes from memory or from floats, and is no mere index
  bool from_memory = false;
  bool from_invalid = false;  // from an array that a sampled launch should have written
  NodeId inputs[3] = {};
  NodeId guard = 0;  // the branch that it lies behind
  NodeId newest_data = 0;
  SiteId site = 0;
  uint32_t address = 0;  // of an mbarrier or an atomic
  float weight = 1;      // for how many it stands: see Lane::weights
  const Recipe* recipe = &recipes::nothing;
  const void* pc = nullptr;
};

struct Path {
  std::vector<Node> nodes;                                     // inputs come before their users
  std::vector<double> visits;                                  // of each site, by the same weights
  bool steered_by_memory = false, steered_by_invalid = false;  // its addresses or branches
  int lost = 0;  // how often it met code that it could not read, and went on at the next step
};

using IsInvalid = std::function<bool(const Region&)>;

// Also fills in what the program's sites say of the compiler.
Path follow(Program& program, const Launch& launch, const Lane& lane, const IsInvalid& is_invalid);

}  // namespace pop_emulator::profiler
