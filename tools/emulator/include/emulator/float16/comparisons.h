// Comparisons of floats of 16 bits. With a NaN, those that end in u are true and the others false.
// Of a pair, __hlt2 gives ones and zeros, __hlt2_mask gives bits, and __hblt2 asks for both. See
// all.h.

#define POP_COMPARISON(name, test)                                            \
  POP_INLINE bool __h##name(POP_ONE first, POP_ONE second) {                  \
    const float a = POP_FLOAT(first), b = POP_FLOAT(second);                  \
    return test;                                                              \
  }                                                                           \
  POP_INLINE unsigned __h##name##2_mask(POP_TWO a, POP_TWO b) {               \
    return 0xffffu * __h##name(a.x, b.x) | 0xffff0000u * __h##name(a.y, b.y); \
  }                                                                           \
  POP_INLINE POP_TWO __h##name##2(POP_TWO a, POP_TWO b) {                     \
    return POP_TWO_OF(__h##name##2_mask(a, b) & 0x10001u * POP_NEAREST(1));   \
  }                                                                           \
  POP_INLINE bool __hb##name##2(POP_TWO a, POP_TWO b) { return !~__h##name##2_mask(a, b); }
POP_COMPARISON(eq, a == b)
POP_COMPARISON(ne, __builtin_islessgreater(a, b))
POP_COMPARISON(lt, a < b)
POP_COMPARISON(le, a <= b)
POP_COMPARISON(gt, a > b)
POP_COMPARISON(ge, a >= b)
POP_COMPARISON(equ, !__builtin_islessgreater(a, b))
POP_COMPARISON(neu, a != b)
POP_COMPARISON(ltu, !(a >= b))
POP_COMPARISON(leu, !(a > b))
POP_COMPARISON(gtu, !(a <= b))
POP_COMPARISON(geu, !(a < b))
#undef POP_COMPARISON

POP_INLINE bool __hisnan(POP_ONE a) { return __hneu(a, a); }
POP_INLINE POP_TWO __hisnan2(POP_TWO a) { return __hneu2(a, a); }
POP_INLINE int __hisinf(POP_ONE a) { return __builtin_isinf_sign(POP_FLOAT(a)); }

#define POP_OPERATORS(T, before, after)                                     \
  POP_INLINE bool operator==(T a, T b) { return before##eq##after(a, b); }  \
  POP_INLINE bool operator!=(T a, T b) { return before##neu##after(a, b); } \
  POP_INLINE bool operator<(T a, T b) { return before##lt##after(a, b); }   \
  POP_INLINE bool operator<=(T a, T b) { return before##le##after(a, b); }  \
  POP_INLINE bool operator>(T a, T b) { return before##gt##after(a, b); }   \
  POP_INLINE bool operator>=(T a, T b) { return before##ge##after(a, b); }
#ifdef POP_ONE_HAS_OPERATORS
POP_OPERATORS(POP_ONE, __h, )
#endif
#ifdef POP_TWO_HAS_OPERATORS
POP_OPERATORS(POP_TWO, __hb, 2)
#endif
#undef POP_OPERATORS
