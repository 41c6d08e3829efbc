// A float of 8 bits, and vectors of two and four. cuda_fp8.h includes this once for each format,
// whose name POP_FORMAT puts at the end of a word. All conversions are explicit, and saturate.

#define POP_ONE POP_FORMAT(__nv_fp8_)
#define POP_TWO POP_FORMAT(__nv_fp8x2_)
#define POP_FOUR POP_FORMAT(__nv_fp8x4_)
#define POP_ENCODE(x)                                                        \
  unsigned(pop_emulator::POP_FORMAT(to_)(x, pop_emulator::Rounding::nearest, \
                                         pop_emulator::Overflow::saturate))
#define POP_DECODE(bits) pop_emulator::POP_FORMAT(from_)(uint8_t(bits))
#define POP_ENCODE_TWO(x, y) (POP_ENCODE(x) | POP_ENCODE(y) << 8)
#define POP_ENCODE_HALVES(pair) POP_ENCODE_TWO(__low2float(pair), __high2float(pair))

#define POP_FROM(T, value) \
  POP_INLINE explicit POP_ONE(T x) : __x(POP_ENCODE(value)) {}
#define POP_TO_INTEGER(T)                                                                \
  POP_INLINE explicit operator T() const {                                               \
    return static_cast<T>(pop_emulator::to_clamped_integer(                              \
        POP_DECODE(__x), pop_emulator::Rounding::zero, sizeof(T), std::is_signed_v<T>)); \
  }
#define POP_INTEGER(T) POP_FROM(T, float(x)) POP_TO_INTEGER(T)

struct POP_ONE {
  __nv_fp8_storage_t __x;

  POP_ONE() = default;
  POP_FROM(float, x)
  POP_FROM(double, x)
  POP_FROM(__half, __half2float(x))
  POP_FROM(__nv_bfloat16, __bfloat162float(x))
  POP_INLINE explicit operator float() const { return POP_DECODE(__x); }
  POP_INLINE explicit operator double() const { return POP_DECODE(__x); }
  POP_INLINE explicit operator __half() const { return __float2half(POP_DECODE(__x)); }
  POP_INLINE explicit operator __nv_bfloat16() const { return __float2bfloat16(POP_DECODE(__x)); }
  POP_INLINE explicit operator bool() const { return __x & 0x7f; }
  POP_INTEGER(short)
  POP_INTEGER(unsigned short)
  POP_INTEGER(int)
  POP_INTEGER(unsigned)
  POP_INTEGER(long)
  POP_INTEGER(unsigned long)
  POP_INTEGER(long long)
  POP_INTEGER(unsigned long long)
  POP_TO_INTEGER(char)
  POP_TO_INTEGER(signed char)
  POP_TO_INTEGER(unsigned char)
};

struct POP_TWO {
  __nv_fp8x2_storage_t __x;

  POP_TWO() = default;
  POP_INLINE explicit POP_TWO(float2 pair) : __x(POP_ENCODE_TWO(pair.x, pair.y)) {}
  POP_INLINE explicit POP_TWO(double2 pair) : __x(POP_ENCODE_TWO(pair.x, pair.y)) {}
  POP_INLINE explicit POP_TWO(__half2 pair) : __x(POP_ENCODE_HALVES(pair)) {}
  POP_INLINE explicit POP_TWO(__nv_bfloat162 pair) : __x(POP_ENCODE_HALVES(pair)) {}
  POP_INLINE explicit operator __half2() const { return __float22half2_rn(operator float2()); }
  POP_INLINE explicit operator float2() const {
    const unsigned bits = __x;
    return {POP_DECODE(bits), POP_DECODE(bits >> 8)};
  }
};

#define POP_FROM_VECTOR(T)          \
  POP_INLINE explicit POP_FOUR(T v) \
      : __x(POP_ENCODE_TWO(v.x, v.y) | POP_ENCODE_TWO(v.z, v.w) << 16) {}
#define POP_FROM_PAIRS(T)                     \
  POP_INLINE explicit POP_FOUR(T low, T high) \
      : __x(POP_ENCODE_HALVES(low) | POP_ENCODE_HALVES(high) << 16) {}

struct POP_FOUR {
  __nv_fp8x4_storage_t __x;

  POP_FOUR() = default;
  POP_FROM_VECTOR(float4)
  POP_FROM_VECTOR(double4)
  POP_FROM_VECTOR(double4_16a)
  POP_FROM_VECTOR(double4_32a)
  POP_FROM_PAIRS(__half2)
  POP_FROM_PAIRS(__nv_bfloat162)
  POP_INLINE explicit operator float4() const {
    const unsigned bits = __x;
    return {POP_DECODE(bits), POP_DECODE(bits >> 8), POP_DECODE(bits >> 16),
            POP_DECODE(bits >> 24)};
  }
};

#undef POP_FORMAT
#undef POP_ONE
#undef POP_TWO
#undef POP_FOUR
#undef POP_ENCODE
#undef POP_DECODE
#undef POP_ENCODE_TWO
#undef POP_ENCODE_HALVES
#undef POP_FROM
#undef POP_TO_INTEGER
#undef POP_INTEGER
#undef POP_FROM_VECTOR
#undef POP_FROM_PAIRS
