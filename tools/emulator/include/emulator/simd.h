// The intrinsics that treat 32 bits as two shorts or four bytes, and the three-way minima and
// maxima (DPX). They are only declared, to keep this quick to parse:
// tools/emulator/maths/simd.cpp has them.
#pragma once

#include "vectors.h"

// A name ends in s for signed lanes or u for unsigned ones, and in ss or us if it saturates.
#define POP_UNARY(name) unsigned name##2(unsigned), name##4(unsigned)
#define POP_BINARY(name) unsigned name##2(unsigned, unsigned), name##4(unsigned, unsigned)
#define POP_BOTH_SIGNS(name) \
  POP_BINARY(name##s);       \
  POP_BINARY(name##u)
POP_UNARY(__vabs);
POP_UNARY(__vabsss);
POP_UNARY(__vneg);
POP_UNARY(__vnegss);
POP_BINARY(__vadd);
POP_BINARY(__vaddss);
POP_BINARY(__vaddus);
POP_BINARY(__vsub);
POP_BINARY(__vsubss);
POP_BINARY(__vsubus);
POP_BINARY(__vhaddu);
POP_BINARY(__vcmpeq);
POP_BINARY(__vcmpne);
POP_BINARY(__vseteq);
POP_BINARY(__vsetne);
POP_BOTH_SIGNS(__vabsdiff);
POP_BOTH_SIGNS(__vsad);
POP_BOTH_SIGNS(__vavg);
POP_BOTH_SIGNS(__vmin);
POP_BOTH_SIGNS(__vmax);
POP_BOTH_SIGNS(__vcmplt);
POP_BOTH_SIGNS(__vcmple);
POP_BOTH_SIGNS(__vcmpgt);
POP_BOTH_SIGNS(__vcmpge);
POP_BOTH_SIGNS(__vsetlt);
POP_BOTH_SIGNS(__vsetle);
POP_BOTH_SIGNS(__vsetgt);
POP_BOTH_SIGNS(__vsetge);
#undef POP_UNARY
#undef POP_BINARY
#undef POP_BOTH_SIGNS

// Dot products, added to the last argument. __dp2a takes the lower or the upper two bytes of b.
#define POP_DOT(name, A, UnsignedA)                             \
  int name(int a, int b, int sum), name(A a, char4 b, int sum); \
  unsigned name(unsigned a, unsigned b, unsigned sum), name(UnsignedA a, uchar4 b, unsigned sum)
POP_DOT(__dp4a, char4, uchar4);
POP_DOT(__dp2a_lo, short2, ushort2);
POP_DOT(__dp2a_hi, short2, ushort2);
#undef POP_DOT

// Those with a b also say whether they chose a. They write where the checker sees it.
#define POP_EXTREMES(T, which, lanes) \
  T __vi##which##3##lanes(T, T, T), __viadd##which##lanes(T, T, T)
#define POP_CHOICE(T, which, lanes)                           \
  template <class = void>                                     \
  POP_INLINE T __vib##which##lanes(T a, T b, bool* chose_a) { \
    const T chosen = __vi##which##3##lanes(a, b, b);          \
    *chose_a = chosen == a;                                   \
    return chosen;                                            \
  }
#define POP_CHOICES(which, lanes)                                                  \
  template <class = void>                                                          \
  POP_INLINE unsigned __vib##which##lanes(unsigned a, unsigned b, bool* high_is_a, \
                                          bool* low_is_a) {                        \
    const unsigned chosen = __vi##which##3##lanes(a, b, b);                        \
    *high_is_a = chosen >> 16 == a >> 16;                                          \
    *low_is_a = uint16_t(chosen) == uint16_t(a);                                   \
    return chosen;                                                                 \
  }
#define POP_DPX(which)                                   \
  POP_EXTREMES(int, which, _s32);                        \
  POP_EXTREMES(int, which, _s32_relu);                   \
  POP_EXTREMES(unsigned, which, _u32);                   \
  POP_EXTREMES(unsigned, which, _s16x2);                 \
  POP_EXTREMES(unsigned, which, _s16x2_relu);            \
  POP_EXTREMES(unsigned, which, _u16x2);                 \
  int __vi##which##_s32_relu(int, int);                  \
  unsigned __vi##which##_s16x2_relu(unsigned, unsigned); \
  POP_CHOICE(int, which, _s32)                           \
  POP_CHOICE(unsigned, which, _u32)                      \
  POP_CHOICES(which, _s16x2)                             \
  POP_CHOICES(which, _u16x2)
POP_DPX(min)
POP_DPX(max)
#undef POP_EXTREMES
#undef POP_CHOICE
#undef POP_CHOICES
#undef POP_DPX
