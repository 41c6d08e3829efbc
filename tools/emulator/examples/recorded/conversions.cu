// Conversions between floats of every size, and between floats and integers.
#include <cuda_fp8.h>

#include "digests.cuh"

__global__ void floats_to_half(const char* label, Cases<float> cases) {
  uint64_t digests[kinds] = {};
  EACH_ROUNDING(__float2half, a);
  EXACT(half(a));
  EXACT(__half_as_ushort(__float2half(a)));  // with the bits of its NaN
  EXACT(__float2half2_rn(a));
  EXACT(__half22float2(__floats2half2_rn(a, b)));
  EXACT(__float22half2_rn(make_float2(a, b)));
}

__global__ void floats_to_bfloat16(const char* label, Cases<float> cases) {
  uint64_t digests[kinds] = {};
  EACH_ROUNDING(__float2bfloat16, a);
  EXACT(nv_bfloat16(a));
  EXACT(__bfloat16_as_ushort(__float2bfloat16(a)));
  EXACT(__float2bfloat162_rn(a));
  EXACT(__bfloat1622float2(__floats2bfloat162_rn(a, b)));
  EXACT(__float22bfloat162_rn(make_float2(a, b)));
}

__global__ void floats_to_integers(const char* label, Cases<float> cases) {
  uint64_t digests[kinds] = {};
  EACH_ROUNDING(__float2int, a);
  EACH_ROUNDING(__float2uint, a);
  EACH_ROUNDING(__float2ll, a);
  EACH_ROUNDING(__float2ull, a);
}

__global__ void from_doubles(const char* label, Cases<double> cases) {
  uint64_t digests[kinds] = {};
  EXACT(__double2bfloat16(a));
  EXACT(__double2half(a));
  EACH_ROUNDING(__double2float, a);
  EACH_ROUNDING(__double2int, a);
  EACH_ROUNDING(__double2uint, a);
  EACH_ROUNDING(__double2ll, a);
  EACH_ROUNDING(__double2ull, a);
  EXACT(__hiloint2double(__double2hiint(a), __double2loint(a) / 2));
}

#define FROM_INTEGERS(to)                      \
  EACH_ROUNDING(__int2##to, as<int>(a));       \
  EACH_ROUNDING(__uint2##to, as<unsigned>(a)); \
  EACH_ROUNDING(__ll2##to, a);                 \
  EACH_ROUNDING(__ull2##to, a)

__global__ void from_integers(const char* label, Cases<long long> cases) {
  uint64_t digests[kinds] = {};
  FROM_INTEGERS(float);
  FROM_INTEGERS(half);
  FROM_INTEGERS(bfloat16);
  EACH_ROUNDING(__short2half, as<short>(a));
  EACH_ROUNDING(__ushort2half, as<uint16_t>(a));
  EACH_ROUNDING(__short2bfloat16, as<short>(a));
  EACH_ROUNDING(__ushort2bfloat16, as<uint16_t>(a));
  EACH_ROUNDING(__ll2double, a);
  EACH_ROUNDING(__ull2double, a);
  EXACT(__int2double_rn(as<int>(a)));
  EXACT(__uint2double_rn(as<unsigned>(a)));
  EXACT(half(as<int>(a)));
  EXACT(nv_bfloat16(a));
}

#define TO_INTEGERS(from)          \
  EXACT(from##2char_rz(a));        \
  EXACT(from##2uchar_rz(a));       \
  EACH_ROUNDING(from##2short, a);  \
  EACH_ROUNDING(from##2ushort, a); \
  EACH_ROUNDING(from##2int, a);    \
  EACH_ROUNDING(from##2uint, a);   \
  EACH_ROUNDING(from##2ll, a);     \
  EACH_ROUNDING(from##2ull, a);    \
  EXACT(as<int>(a));               \
  EXACT(bool(a))

__global__ void half_to_integers(const char* label, Cases<half> cases) {
  uint64_t digests[kinds] = {};
  TO_INTEGERS(__half);
}

__global__ void bfloat16_to_integers(const char* label, Cases<nv_bfloat16> cases) {
  uint64_t digests[kinds] = {};
  TO_INTEGERS(__bfloat16);
}

template <class T, class Other>
__global__ void to_other_floats(const char* label, Cases<T> cases) {
  uint64_t digests[kinds] = {};
  EXACT(float(a));
  EXACT(Other(a));
  EXACT(__nv_fp8_e4m3(a).__x);
  EXACT(__nv_fp8_e5m2(a).__x);
}

template <__nv_fp8_interpretation_t format, class One, class Two, class Four>
__global__ void eight_bits(const char* label, Cases<float> cases) {
  uint64_t digests[kinds] = {};
  EXACT(One(a).__x);
  EXACT(One(a == a ? a * 1.0000000001 : 0).__x);
  EXACT(__nv_cvt_float_to_fp8(a, __NV_NOSAT, format));
  EXACT(__nv_cvt_float2_to_fp8x2(make_float2(a, b), __NV_SATFINITE, format));
  EXACT(Two(__floats2half2_rn(a, b)).__x);
  EXACT(Four(make_float4(a, b, c, 1)).__x);
  EXACT(float2(Two(make_float2(a, b))));
  EXACT(float4(Four(make_float4(1, c, b, a))).w);
  EXACT(as<int>(One(a)));
  EXACT(as<uint8_t>(One(a)));
  EXACT(half(__nv_cvt_fp8_to_halfraw(as<uint8_t>(i), format)));
  EXACT(half2(__nv_cvt_fp8x2_to_halfraw2(as<uint16_t>(i * 77), format)));
}

int main() {
  run(floats_to_half, "float", float_cases<float>(24, 15, 1000));
  run(floats_to_bfloat16, "float", float_cases<float>(24, 127, 1000));
  run(floats_to_integers, "float", float_cases<float>(24, 127));
  run(from_doubles, "double", float_cases<double>(53, 127));
  run(from_integers, "integer", integer_cases());
  run(half_to_integers, "half", float_cases<half>(11, 15));
  run(bfloat16_to_integers, "bfloat16", float_cases<nv_bfloat16>(8, 127));
  run(to_other_floats<half, nv_bfloat16>, "every half", every_value<half>(0x7c00));
  run(to_other_floats<nv_bfloat16, half>, "every bfloat16", every_value<nv_bfloat16>(0x7f80));
  run(eight_bits<__NV_E4M3, __nv_fp8_e4m3, __nv_fp8x2_e4m3, __nv_fp8x4_e4m3>, "e4m3",
      float_cases<float>(24, 8));
  run(eight_bits<__NV_E5M2, __nv_fp8_e5m2, __nv_fp8x2_e5m2, __nv_fp8x4_e5m2>, "e5m2",
      float_cases<float>(24, 15));
}
