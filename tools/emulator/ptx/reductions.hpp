// The operations that atom, red, redux and the reducing copies share.
#pragma once

#include "tools/emulator/ptx/decoder.hpp"

namespace pop_emulator::ptx {

AtomicOp take_atomic_op(Decoder& decoder);

uint64_t combined(AtomicOp op, Type type, uint64_t old, uint64_t operand, uint64_t expected = 0);

struct Change {
  uint64_t before, after;
};

// In one step for other cores too. It checks nothing.
Change update_atomically(AtomicOp op, Type type, void* address, uint64_t operand,
                         uint64_t expected = 0);

}  // namespace pop_emulator::ptx
