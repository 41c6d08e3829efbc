// half and bfloat16 have the same members and functions, so this folder is included once for each.
// Templates would not do: a program may pass a float where a half is wanted. The includer defines
//
//   POP_ONE, POP_TWO, POP_OTHER   the type, its pair, and the other type of 16 bits
//   POP_FORMAT                    its SmallFloat
//   POP_WIDEN, POP_NEAREST        the functions from its bits to a float, and back
//   POP_NAME(__float2, _rn)       a function's name: __float2half_rn
//   POP_RAW(2_raw)                a type's name: __half2_raw
//   POP_CONVERTS, POP_ONE_HAS_OPERATORS, POP_TWO_HAS_OPERATORS   unless the program opts out
//
// Under the checker, each use of a pointer or a reference costs a call. So values go by value, and
// are taken apart and put together with these casts, which need no address.
#define POP_BITS(one) __builtin_bit_cast(uint16_t, one)
#define POP_PAIR_BITS(two) __builtin_bit_cast(uint32_t, two)
#define POP_ONE_OF(bits) __builtin_bit_cast(POP_ONE, uint16_t(bits))
#define POP_TWO_OF(bits) __builtin_bit_cast(POP_TWO, uint32_t(bits))
#define POP_JOIN(low, high) POP_TWO_OF((low) | 0x10000u * (high))
#define POP_FLOAT(one) POP_WIDEN(POP_BITS(one))
#define POP_ROUND(x, rounding)                                                           \
  uint16_t(pop_emulator::to_small_float(POP_FORMAT, x, pop_emulator::Rounding::rounding, \
                                        pop_emulator::Overflow::warn))
#define POP_TO_INTEGER(T, bits, rounding)          \
  static_cast<T>(pop_emulator::to_clamped_integer( \
      POP_WIDEN(bits), pop_emulator::Rounding::rounding, sizeof(T), std::is_signed_v<T>))

// clang-format off
#include "types.h"
#include "conversions.h"
#include "arithmetic.h"
#include "comparisons.h"
#include "exchanges.h"
// clang-format on

#undef POP_BITS
#undef POP_PAIR_BITS
#undef POP_ONE_OF
#undef POP_TWO_OF
#undef POP_JOIN
#undef POP_FLOAT
#undef POP_ROUND
#undef POP_TO_INTEGER

#undef POP_ONE
#undef POP_TWO
#undef POP_OTHER
#undef POP_FORMAT
#undef POP_WIDEN
#undef POP_NEAREST
#undef POP_NAME
#undef POP_RAW
#undef POP_CONVERTS
#undef POP_ONE_HAS_OPERATORS
#undef POP_TWO_HAS_OPERATORS
