// One load or store instruction of one warp, and what it costs.
#pragma once

#include "tools/emulator/checker/stamp.hpp"
#include "tools/emulator/runtime/block.hpp"

namespace pop_emulator {

constexpr int sector_bytes = 32;
constexpr int banks = 32, bank_bytes = 4;

struct Request {
  ShortPc pc;
  Touch touch;
  int size;  // of each lane's access: 1, 2, 4, 8 or 16 bytes
  bool shared;
  unsigned lanes;
  uintptr_t addresses[warpSize];

  int sectors() const;
  int fewest_sectors() const;
  int bank_conflicts() const;
  int passes() const;  // over shared memory, those for conflicts included
};

}  // namespace pop_emulator
