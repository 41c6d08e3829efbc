// Arithmetic and maths on a float of 16 bits, and on a pair. Each is one call. See all.h.

#define POP_ON_ONE(op, a, b, c, clamp)                                                   \
  POP_ONE_OF(pop_emulator::half_operation(POP_FORMAT, pop_emulator::HalfOp::op, a, b, c, \
                                          pop_emulator::HalfClamp::clamp))
#define POP_ON_TWO(op, a, b, c, clamp)                                                    \
  POP_TWO_OF(pop_emulator::half2_operation(POP_FORMAT, pop_emulator::HalfOp::op, a, b, c, \
                                           pop_emulator::HalfClamp::clamp))

#define POP_UNARY(one, two, op)                                                         \
  POP_INLINE POP_ONE one(POP_ONE a) { return POP_ON_ONE(op, POP_BITS(a), 0, 0, none); } \
  POP_INLINE POP_TWO two(POP_TWO a) { return POP_ON_TWO(op, POP_PAIR_BITS(a), 0, 0, none); }
#define POP_BINARY(one, two, op, clamp)                                  \
  POP_INLINE POP_ONE one(POP_ONE a, POP_ONE b) {                         \
    return POP_ON_ONE(op, POP_BITS(a), POP_BITS(b), 0, clamp);           \
  }                                                                      \
  POP_INLINE POP_TWO two(POP_TWO a, POP_TWO b) {                         \
    return POP_ON_TWO(op, POP_PAIR_BITS(a), POP_PAIR_BITS(b), 0, clamp); \
  }
#define POP_FMA(one, two, clamp)                                                         \
  POP_INLINE POP_ONE one(POP_ONE a, POP_ONE b, POP_ONE c) {                              \
    return POP_ON_ONE(fma, POP_BITS(a), POP_BITS(b), POP_BITS(c), clamp);                \
  }                                                                                      \
  POP_INLINE POP_TWO two(POP_TWO a, POP_TWO b, POP_TWO c) {                              \
    return POP_ON_TWO(fma, POP_PAIR_BITS(a), POP_PAIR_BITS(b), POP_PAIR_BITS(c), clamp); \
  }
#define POP_BASIC(name, op)                   \
  POP_BINARY(name, name##2, op, none)         \
  POP_BINARY(name##_rn, name##2_rn, op, none) \
  POP_BINARY(name##_sat, name##2_sat, op, sat)
#define POP_FUNCTION(op) POP_UNARY(h##op, h2##op, op)

POP_BASIC(__hadd, add)
POP_BASIC(__hsub, subtract)
POP_BASIC(__hmul, multiply)
POP_BINARY(__hdiv, __h2div, divide, none)
POP_BINARY(__hmin, __hmin2, min, none)
POP_BINARY(__hmax, __hmax2, max, none)
POP_BINARY(__hmin_nan, __hmin2_nan, min_nan, none)
POP_BINARY(__hmax_nan, __hmax2_nan, max_nan, none)
POP_FMA(__hfma, __hfma2, none)
POP_FMA(__hfma_sat, __hfma2_sat, sat)
POP_FMA(__hfma_relu, __hfma2_relu, relu)
POP_UNARY(__hneg, __hneg2, negate)
POP_UNARY(__habs, __habs2, abs)
POP_UNARY(htanh_approx, h2tanh_approx, tanh)
POP_FUNCTION(trunc)
POP_FUNCTION(ceil)
POP_FUNCTION(floor)
POP_FUNCTION(rint)
POP_FUNCTION(sqrt)
POP_FUNCTION(rsqrt)
POP_FUNCTION(rcp)
POP_FUNCTION(log)
POP_FUNCTION(log2)
POP_FUNCTION(log10)
POP_FUNCTION(exp)
POP_FUNCTION(exp2)
POP_FUNCTION(exp10)
POP_FUNCTION(sin)
POP_FUNCTION(cos)
POP_FUNCTION(tanh)

// a * b + c, where each pair is a complex number.
POP_INLINE POP_TWO __hcmadd(POP_TWO a, POP_TWO b, POP_TWO c) {
  const POP_TWO by_real = __hfma2(POP_NAME(__low2, 2)(a), b, c);
  return __hfma2(POP_NAME(make_, 2)(__hneg(a.y), a.y), __lowhigh2highlow(b), by_real);
}

#define POP_OPERATOR(T, on, bits, sign, op)                                          \
  POP_INLINE T operator sign(T a, T b) { return on(op, bits(a), bits(b), 0, none); } \
  POP_INLINE T& operator sign##=(T& a, T b) { return a = a sign b; }
#define POP_STEP(T, sign, twice, one)                           \
  POP_INLINE T& operator twice(T& a) { return a = a sign one; } \
  POP_INLINE T operator twice(T& a, int) {                      \
    const T old = a;                                            \
    a = old sign one;                                           \
    return old;                                                 \
  }
#define POP_OPERATORS(T, on, bits, one)     \
  POP_OPERATOR(T, on, bits, +, add)         \
  POP_OPERATOR(T, on, bits, -, subtract)    \
  POP_OPERATOR(T, on, bits, *, multiply)    \
  POP_OPERATOR(T, on, bits, /, divide)      \
  POP_STEP(T, +, ++, one)                   \
  POP_STEP(T, -, --, one)                   \
  POP_INLINE T operator+(T a) { return a; } \
  POP_INLINE T operator-(T a) { return on(negate, bits(a), 0, 0, none); }

#ifdef POP_ONE_HAS_OPERATORS
POP_OPERATORS(POP_ONE, POP_ON_ONE, POP_BITS, POP_NAME(__float2, )(1))
#endif
#ifdef POP_TWO_HAS_OPERATORS
POP_OPERATORS(POP_TWO, POP_ON_TWO, POP_PAIR_BITS, POP_NAME(__float2, 2_rn)(1))
#endif

#undef POP_ON_ONE
#undef POP_ON_TWO
#undef POP_UNARY
#undef POP_BINARY
#undef POP_FMA
#undef POP_BASIC
#undef POP_FUNCTION
#undef POP_OPERATOR
#undef POP_STEP
#undef POP_OPERATORS
