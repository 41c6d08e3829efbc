// A float of 16 bits and a pair of them. They have exactly the constructors and conversions that
// CUDA gives them, so that what is ambiguous for nvcc is ambiguous here. See all.h.

struct POP_RAW(_raw) {
  unsigned short x;
};

struct alignas(4) POP_RAW(2_raw) {
  unsigned short x, y;
};

struct POP_OTHER;

// The caller has checked the object's alignment already.
#define POP_MEMBER __attribute__((always_inline, no_sanitize("alignment")))

#define POP_ASSIGNS(T, bits)           \
  POP_MEMBER POP_ONE& operator=(T x) { \
    __x = bits;                        \
    return *this;                      \
  }
#define POP_FROM(T, bits) \
  POP_MEMBER POP_ONE(T x) : __x(bits) {}
#define POP_TO(T) \
  POP_MEMBER operator T() const { return POP_TO_INTEGER(T, __x, zero); }
#define POP_INTEGER(T, exact)               \
  POP_FROM(T, POP_ROUND(exact, nearest))    \
  POP_ASSIGNS(T, POP_ROUND(exact, nearest)) \
  POP_TO(T)

struct POP_ONE {
  POP_ONE() = default;

  POP_MEMBER constexpr POP_ONE(const POP_RAW(_raw) & raw) : __x(raw.x) {}
  POP_ASSIGNS(const POP_RAW(_raw) &, x.x)
  // These return a copy: g++ warns of every volatile reference that goes unused.
  POP_MEMBER POP_ONE operator=(const POP_RAW(_raw) & raw) volatile {
    __x = raw.x;
    return raw;
  }
  POP_MEMBER POP_ONE operator=(const volatile POP_RAW(_raw) & raw) volatile {
    return *this = POP_RAW(_raw){raw.x};
  }
  POP_MEMBER operator POP_RAW(_raw)() const { return {__x}; }
  POP_MEMBER operator POP_RAW(_raw)() const volatile { return {__x}; }

#ifdef POP_CONVERTS
  POP_MEMBER inline explicit POP_ONE(POP_OTHER x);  // in cuda_bf16.h

  POP_FROM(float, POP_NEAREST(x))
  POP_ASSIGNS(float, POP_NEAREST(x))
  POP_FROM(double, POP_ROUND(x, nearest))
  POP_ASSIGNS(double, POP_ROUND(x, nearest))
  POP_MEMBER operator float() const { return POP_WIDEN(__x); }
  POP_MEMBER constexpr operator bool() const { return __x & 0x7fff; }

  POP_INTEGER(short, x)
  POP_INTEGER(unsigned short, x)
  POP_INTEGER(int, x)
  POP_INTEGER(unsigned, x)
  POP_INTEGER(long long, pop_emulator::as_sticky_double(x))
  POP_INTEGER(unsigned long long, pop_emulator::as_sticky_double(x))
  POP_FROM(long, POP_ROUND(pop_emulator::as_sticky_double(x + 0ll), nearest))
  POP_FROM(unsigned long, POP_ROUND(pop_emulator::as_sticky_double(x + 0ull), nearest))
  POP_TO(long)
  POP_TO(unsigned long)
  POP_TO(char)
  POP_TO(signed char)
  POP_TO(unsigned char)
#endif

 protected:
  unsigned short __x;
};

struct alignas(4) POP_TWO {
  POP_ONE x, y;

  POP_TWO() = default;
  POP_MEMBER constexpr POP_TWO(POP_ONE x, POP_ONE y) : x(x), y(y) {}
  POP_MEMBER POP_TWO(POP_RAW(2_raw) raw) { *this = __builtin_bit_cast(POP_TWO, raw); }
  POP_MEMBER POP_TWO& operator=(POP_RAW(2_raw) raw) {
    return *this = __builtin_bit_cast(POP_TWO, raw);
  }
  POP_MEMBER operator POP_RAW(2_raw)() const { return __builtin_bit_cast(POP_RAW(2_raw), *this); }
};

#undef POP_MEMBER
#undef POP_ASSIGNS
#undef POP_FROM
#undef POP_TO
#undef POP_INTEGER
