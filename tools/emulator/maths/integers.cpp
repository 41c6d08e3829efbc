// The rarer intrinsics on integers. See include/emulator/bits.h.
#include <cuda_runtime.h>

int __double2hiint(double x) { return static_cast<int>(__double_as_longlong(x) >> 32); }
int __double2loint(double x) { return static_cast<int>(__double_as_longlong(x)); }
double __hiloint2double(int high, int low) {
  return __longlong_as_double(high * (1ll << 32) + static_cast<unsigned>(low));
}

unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return shift < 32 ? __funnelshift_l(low, high, shift) : low;
}
unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return shift < 32 ? __funnelshift_r(low, high, shift) : high;
}

long long __mul64hi(long long a, long long b) {
  return static_cast<long long>(static_cast<__int128_t>(a) * b >> 64);
}

unsigned __brev(unsigned x) {
  x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
  x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
  return __builtin_bswap32((x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f));
}
unsigned long long __brevll(unsigned long long x) {
  return uint64_t{__brev(static_cast<unsigned>(x))} << 32 | __brev(x >> 32);
}

unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  unsigned result = 0;
  for (int i = 0; i < 4; ++i) {
    result |= ((uint64_t{high} << 32 | low) >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  }
  return result;
}

// Counts from the bit `base`, upwards for a positive offset. With 0 it tests that bit alone.
unsigned __fns(unsigned mask, unsigned base, int offset) {
  const int step = offset < 0 ? -1 : 1;
  for (unsigned at = base; at < 32; at += step) {
    const bool set = mask >> at & 1;
    if (offset == 0) return set ? at : ~0u;
    if (set) offset -= step;
    if (offset == 0) return at;
  }
  return ~0u;
}

unsigned short __nv_bswap16(unsigned short x) { return __builtin_bswap16(x); }
unsigned __nv_bswap32(unsigned x) { return __builtin_bswap32(x); }
unsigned long long __nv_bswap64(unsigned long long x) { return __builtin_bswap64(x); }

int __hadd(int a, int b) { return static_cast<int>((int64_t{a} + b) >> 1); }
int __rhadd(int a, int b) { return static_cast<int>((int64_t{a} + b + 1) >> 1); }
unsigned __uhadd(unsigned a, unsigned b) { return (uint64_t{a} + b) >> 1; }
unsigned __urhadd(unsigned a, unsigned b) { return (uint64_t{a} + b + 1) >> 1; }
unsigned __sad(int a, int b, unsigned sum) { return llabs(int64_t{a} - b) + sum; }
unsigned __usad(unsigned a, unsigned b, unsigned sum) { return llabs(int64_t{a} - b) + sum; }
