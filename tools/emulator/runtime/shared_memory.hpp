// The shared memory of one core. Each variable has one address there, its home. When blocks take
// turns, the one that leaves parks the contents in a place of its own, and the next brings its own
// back. A block reaches another's shared memory where that is parked.
#pragma once

#include <vector>

#include "tools/emulator/runtime/memory.hpp"

namespace pop_emulator {

class SharedMemory {
 public:
  SharedMemory();

  void add(Region& home) { all_.push_back(&home); }
  void use(Region& home);
  Region& dynamic() const { return dynamic_; }

  void launch_begins(size_t dynamic_bytes);
  void swap(int leaving, int entering);  // by their slots in the gang; -1 for none
  Region& parked(Region& home, int slot);

  uint32_t offset_of(Region& home);  // in a block's 32-bit addresses
  char* at_offset(uint32_t offset) const;

 private:
  struct Placed {
    Region* home;
    uint32_t offset;
  };

  Region& dynamic_;
  std::vector<Region*> all_, used_;  // used: in this launch
  std::vector<Placed> layout_;
};

SharedMemory& shared_memory();

}  // namespace pop_emulator
