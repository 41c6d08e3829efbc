// Random bits, and the ways from them to each distribution, for both of cuRAND's interfaces.
#pragma once

#include <cuda_runtime.h>

namespace pop_emulator::libraries {

// Philox 4x32-10 (Salmon and others, 2011). It scrambles a counter, so no place in any sequence
// takes longer to reach than another.
uint4 philox(uint64_t seed, uint64_t sequence, uint64_t block);

// Above 0, and at most 1.
POP_INLINE float uniform_float(unsigned bits) { return float(bits) * 0x1p-32f + 0x1p-33f; }
POP_INLINE double uniform_double(unsigned low, unsigned high) {
  return double((uint64_t{high} << 21 | low >> 11) + 1) * 0x1p-53;
}

double2 normal_pair(double uniform, double other_uniform);
unsigned poisson(double lambda, double uniform);

}  // namespace pop_emulator::libraries
