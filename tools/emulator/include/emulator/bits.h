// The intrinsics on integers, and on the bits of floats. The rarer ones are only declared, to keep
// this quick to parse: tools/emulator/maths/integers.cpp has them.
#pragma once

POP_INLINE int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
POP_INLINE unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
POP_INLINE float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
POP_INLINE float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
POP_INLINE long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
POP_INLINE double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
int __double2hiint(double x);
int __double2loint(double x);
double __hiloint2double(int high, int low);

POP_INLINE int __popc(unsigned x) { return __builtin_popcount(x); }
POP_INLINE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
POP_INLINE int __ffs(int x) { return __builtin_ffs(x); }
POP_INLINE int __ffsll(long long x) { return __builtin_ffsll(x); }
POP_INLINE int __clz(int x) { return x ? __builtin_clz(x) : 32; }
POP_INLINE int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
POP_INLINE int __mulhi(int a, int b) { return int64_t{a} * b >> 32; }
POP_INLINE unsigned __umulhi(unsigned a, unsigned b) { return uint64_t{a} * b >> 32; }
POP_INLINE unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return static_cast<__uint128_t>(a) * b >> 64;
}
POP_INLINE unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
POP_INLINE int __mul24(int a, int b) { return int64_t{a << 8 >> 8} * (b << 8 >> 8); }
POP_INLINE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return (uint64_t{high} << 32 | low) << (shift & 31) >> 32;
}
POP_INLINE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return (uint64_t{high} << 32 | low) >> (shift & 31);
}

unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift);
unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift);
long long __mul64hi(long long a, long long b);
unsigned __brev(unsigned x);
unsigned long long __brevll(unsigned long long x);
unsigned __byte_perm(unsigned low, unsigned high, unsigned selector);
unsigned __fns(unsigned mask, unsigned base, int offset);  // finds the n-th set bit
unsigned short __nv_bswap16(unsigned short x);
unsigned __nv_bswap32(unsigned x);
unsigned long long __nv_bswap64(unsigned long long x);

int __hadd(int a, int b);  // halves the sum; with an r, rounds up
int __rhadd(int a, int b);
unsigned __uhadd(unsigned a, unsigned b);
unsigned __urhadd(unsigned a, unsigned b);
unsigned __sad(int a, int b, unsigned sum);  // |a - b| + sum
unsigned __usad(unsigned a, unsigned b, unsigned sum);
