// Where C++ leaves a result undefined or a fast intrinsic has a special case. The expected values
// are those of the PTX manual. The operands are arguments, so that no compiler can work ahead.
#include <climits>

#include "../arrays.cuh"

__global__ void casts(long long* out, float huge, float minus, float nan) {
  *out++ = (int)huge;
  *out++ = int(-huge);
  *out++ = static_cast<unsigned>(minus);
  *out++ = (unsigned int)(huge * 1.0);
  *out++ = (int)nan;
  *out++ = (long long)huge;
  *out++ = (unsigned long long)minus;
  *out++ = (long long)nan;
  *out++ = (int)(double)nan;
  *out++ = (unsigned char)minus;
  *out++ = (unsigned char)(minus * -100);  // clamped to 32 bits, and then cut to 8
  *out++ = __float2int_rn(nan);
}

__global__ void shifts(long long* out, int n, int minus) {
  unsigned mask = ~0u;
  mask >>= n;
  *out++ = mask;
  *out++ = (1u << n) - 1;
  *out++ = minus >> (n + 1);
  *out++ = 1 << minus;
  *out++ = 1ll << n;
  *out++ = 1ll << 2 * n;
}

__global__ void fast_maths(long long* out, float huge, float minus, float zero) {
  *out++ = isnan(__powf(minus, 2));
  *out++ = isnan(__powf(zero, zero));
  *out++ = __float2int_rn(__powf(-minus, 2));
  *out++ = __fdividef(huge, huge);
  *out++ = isnan(__fdividef(1 / zero, huge));
  *out++ = __float_as_int(__logf(minus));
  *out++ = __float2int_rn(1000 * __cosf(huge));
  *out++ = __float2int_rn(1000 * __sinf(10 * minus));
}

int main() {
  // clang-format off
  const std::vector<long long> expected = {
      INT_MAX, INT_MIN, 0, UINT_MAX, 0, LLONG_MAX, 0, LLONG_MIN, INT_MIN, 0, 44, 0,  // casts
      0, UINT_MAX, -1, 0, 1ll << 32, 0,  // shifts
      1, 1, 9, 0, 1, 0x7fffffff, 1000, 988};  // fast maths
  // clang-format on
  DeviceArray<long long> out(expected.size());
  casts<<<1, 1>>>(out.data, 3e38f, -3, NAN);
  shifts<<<1, 1>>>(out.data + 12, 32, -3);
  fast_maths<<<1, 1>>>(out.data + 18, 3e38f, -3, 0);
  const std::vector<long long> results = out.to_host();
  for (const long long result : results) printf("%lld ", result);
  printf("%s\n", results == expected ? "right" : "WRONG");
  return results != expected;
}
