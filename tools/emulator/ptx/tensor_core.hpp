// The arithmetic of the tensor cores, and which lane holds which element. mma, wmma and wgmma all
// unpack their factors into a Product, and add its sums to their accumulators.
#pragma once

#include <algorithm>

#include "tools/emulator/ptx/types.hpp"

namespace pop_emulator::ptx {

struct MmaForm {
  int m, n, k;
  Type d, a, b, c;  // d = a · b + c
  bool saturate = false, exclusive_or = false;
};

bool can_accumulate(const MmaForm& form);  // do its types go together? Not for doubles.

size_t work_of_a_warp(const MmaForm& form, int warps);  // for the tracer

struct Place {
  int row, column;
};

inline int per_register(Type type) { return std::max(32 / type.bits, 1); }

// Where lane 0's registers begin. Each four lanes lie one row further down in a and in the sums,
// and one column further right in b. Within the four, each goes on where the one before it ends.
Place place_in_a(const MmaForm& form, int index);
Place place_in_b(const MmaForm& form, int index);
Place place_in_sums(const MmaForm& form, int index);  // by element, of which a lane has pairs

// In floats, which also hold every sum of one instruction's integers exactly.
struct Product {
  float a[64 * 64], b[32 * 256], sums[64 * 256];  // each by rows, with no gaps

  static Product& of_this_core();
  void multiply(int m, int n, int k);  // m and n are multiples of 8
};

// The numbers of so many registers, from the lowest bits on, each `stride` floats after the last.
void unpack(float* to, size_t stride, Type type, const uint32_t* registers, int count);

uint64_t add_to_other_accumulator(const MmaForm& form, uint64_t old, float sum);

inline uint64_t add_to_accumulator(const MmaForm& form, uint64_t old, float sum) {
  const bool floats = form.c.kind == Type::f32 && form.d.kind == Type::f32;
  return floats ? __float_as_uint(float_of(old) + sum) : add_to_other_accumulator(form, old, sum);
}

// A lane's share in a warp's matmul. The sums have an entry for each element, even for halves.
struct Fragments {
  const MmaForm* form;
  uint64_t a[8], b[8], sums[8];
};

void multiply_fragments(void* const* lanes);  // given the Fragments of all 32

// All 32 lanes call this.
void multiply_in_warp(const char* name, Fragments& mine);

}  // namespace pop_emulator::ptx
