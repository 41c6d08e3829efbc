// Conversions of a float of 16 bits, and the packing of pairs. See all.h.

POP_INLINE float POP_NAME(__, 2float)(POP_ONE x) { return POP_FLOAT(x); }
POP_INLINE POP_ONE POP_NAME(__float2, )(float x) { return POP_ONE_OF(POP_NEAREST(x)); }
POP_INLINE POP_ONE POP_NAME(__float2, _rn)(float x) { return POP_ONE_OF(POP_NEAREST(x)); }
POP_INLINE POP_ONE POP_NAME(__double2, )(double x) { return POP_ONE_OF(POP_ROUND(x, nearest)); }

#define POP_FROM(name, T, exact, mode, rounding)        \
  POP_INLINE POP_ONE POP_NAME(__##name##2, mode)(T x) { \
    return POP_ONE_OF(POP_ROUND(exact, rounding));      \
  }
#define POP_TO(name, T, mode, rounding)                 \
  POP_INLINE T POP_NAME(__, 2##name##mode)(POP_ONE x) { \
    return POP_TO_INTEGER(T, POP_BITS(x), rounding);    \
  }
#define POP_BOTH_WAYS(name, T, exact, mode, rounding) \
  POP_FROM(name, T, exact, mode, rounding)            \
  POP_TO(name, T, mode, rounding)
#define POP_INTEGER(name, T, exact)           \
  POP_BOTH_WAYS(name, T, exact, _rn, nearest) \
  POP_BOTH_WAYS(name, T, exact, _rz, zero)    \
  POP_BOTH_WAYS(name, T, exact, _ru, up)      \
  POP_BOTH_WAYS(name, T, exact, _rd, down)
POP_FROM(float, float, x, _rz, zero)
POP_FROM(float, float, x, _ru, up)
POP_FROM(float, float, x, _rd, down)
POP_TO(char, signed char, _rz, zero)
POP_TO(uchar, unsigned char, _rz, zero)
POP_INTEGER(short, short, x)
POP_INTEGER(ushort, unsigned short, x)
POP_INTEGER(int, int, x)
POP_INTEGER(uint, unsigned, x)
POP_INTEGER(ll, long long, pop_emulator::as_sticky_double(x))
POP_INTEGER(ull, unsigned long long, pop_emulator::as_sticky_double(x))
#undef POP_FROM
#undef POP_TO
#undef POP_BOTH_WAYS
#undef POP_INTEGER

POP_INLINE short POP_NAME(__, _as_short)(POP_ONE x) { return POP_BITS(x); }
POP_INLINE unsigned short POP_NAME(__, _as_ushort)(POP_ONE x) { return POP_BITS(x); }
POP_INLINE POP_ONE POP_NAME(__short_as_, )(short bits) { return POP_ONE_OF(bits); }
POP_INLINE POP_ONE POP_NAME(__ushort_as_, )(unsigned short bits) { return POP_ONE_OF(bits); }

POP_INLINE float __low2float(POP_TWO pair) { return POP_FLOAT(pair.x); }
POP_INLINE float __high2float(POP_TWO pair) { return POP_FLOAT(pair.y); }
POP_INLINE float2 POP_NAME(__, 22float2)(POP_TWO pair) {
  return {POP_FLOAT(pair.x), POP_FLOAT(pair.y)};
}
POP_INLINE POP_TWO POP_NAME(__float2, 2_rn)(float x) {
  return POP_TWO_OF(0x10001u * POP_NEAREST(x));
}
POP_INLINE POP_TWO POP_NAME(__floats2, 2_rn)(float x, float y) {
  return POP_JOIN(POP_NEAREST(x), POP_NEAREST(y));
}
POP_INLINE POP_TWO POP_NAME(__float22, 2_rn)(float2 pair) {
  return POP_JOIN(POP_NEAREST(pair.x), POP_NEAREST(pair.y));
}

POP_INLINE POP_ONE POP_NAME(__low2, )(POP_TWO pair) { return pair.x; }
POP_INLINE POP_ONE POP_NAME(__high2, )(POP_TWO pair) { return pair.y; }

#define POP_PACK(name, parameters, low, high) \
  POP_INLINE POP_TWO name parameters { return POP_JOIN(POP_BITS(low), POP_BITS(high)); }
POP_PACK(POP_NAME(make_, 2), (POP_ONE x, POP_ONE y), x, y)
POP_PACK(POP_NAME(__halves2, 2), (POP_ONE x, POP_ONE y), x, y)
POP_PACK(POP_NAME(__low2, 2), (POP_TWO a), a.x, a.x)
POP_PACK(POP_NAME(__high2, 2), (POP_TWO a), a.y, a.y)
POP_PACK(POP_NAME(__lows2, 2), (POP_TWO a, POP_TWO b), a.x, b.x)
POP_PACK(POP_NAME(__highs2, 2), (POP_TWO a, POP_TWO b), a.y, b.y)
POP_PACK(__lowhigh2highlow, (POP_TWO a), a.y, a.x)
#undef POP_PACK
