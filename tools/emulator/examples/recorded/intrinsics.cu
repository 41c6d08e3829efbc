// The intrinsics on integers and floats, and the maths functions that C lacks.
#include <cuComplex.h>

#include "digests.cuh"

__global__ void integers(const char* label, Cases<long long> cases) {
  uint64_t digests[kinds] = {};
  EXACT(__popc(a) | __popcll(a) << 8 | __ffs(a) << 16 | __ffsll(a) << 24);
  EXACT(__clz(a) | __clzll(a) << 8);
  EXACT(__brev(a));
  EXACT(__brevll(a));
  EXACT(__byte_perm(a, b, c & 0x7777));
  EXACT(__fns(a, b & 31, as<int>(c % 9)));
  EXACT(__funnelshift_l(a, b, c));
  EXACT(__funnelshift_r(a, b, c));
  EXACT(__funnelshift_lc(a, b, c));
  EXACT(__funnelshift_rc(a, b, c));
  EXACT(__mul24(a, b));
  EXACT(__umul24(a, b));
  EXACT(__mulhi(a, b));
  EXACT(__umulhi(a, b));
  EXACT(__mul64hi(a, b));
  EXACT(__umul64hi(a, b));
  EXACT(__hadd(as<int>(a), as<int>(b)));
  EXACT(__rhadd(a, b));
  EXACT(__uhadd(a, b));
  EXACT(__urhadd(a, b));
  EXACT(__sad(a, b, c));
  EXACT(__usad(a, b, c));
  EXACT(__nv_bswap64(a) ^ __nv_bswap32(b) ^ __nv_bswap16(c));
  EXACT(umin(a, b) - umax(b, c));
  EXACT(llmin(a, b) ^ llmax(b, c));
  EXACT(ullmin(a, b) - ullmax(b, c));
  EXACT(__dp4a(as<int>(a), as<int>(b), as<int>(c)));
  EXACT(__dp2a_lo(as<int>(a), as<int>(b), as<int>(c)));
  EXACT(__dp2a_hi(as<int>(a), as<int>(b), as<int>(c)));
  EXACT(__dp4a(as<unsigned>(a), as<unsigned>(b), as<unsigned>(c)));
  EXACT(__dp2a_lo(as<unsigned>(a), as<unsigned>(b), as<unsigned>(c)));
  EXACT(__dp2a_hi(as<unsigned>(a), as<unsigned>(b), as<unsigned>(c)));
  EXACT(__dp4a(make_char4(a, b, c, 1), make_char4(c, a, -2, b), 7));
  EXACT(__dp2a_hi(make_ushort2(a, b), make_uchar4(1, 2, c, a), 7u));
}

__device__ uint64_t joined(unsigned high, unsigned low) { return uint64_t{high} << 32 | low; }

#define LANES(name, ...) EXACT(joined(name##2(__VA_ARGS__), name##4(__VA_ARGS__)))
#define BOTH_SIGNS(name) \
  LANES(name##s, a, b);  \
  LANES(name##u, a, b)

__global__ void simd(const char* label, Cases<long long> cases) {
  uint64_t digests[kinds] = {};
  LANES(__vabs, a);
  LANES(__vabsss, a);
  LANES(__vneg, a);
  LANES(__vnegss, a);
  LANES(__vadd, a, b);
  LANES(__vaddss, a, b);
  LANES(__vaddus, a, b);
  LANES(__vsub, a, b);
  LANES(__vsubss, a, b);
  LANES(__vsubus, a, b);
  LANES(__vhaddu, a, b);
  LANES(__vcmpeq, a, b);
  LANES(__vcmpne, a, b);
  LANES(__vseteq, a, b);
  LANES(__vsetne, a, b);
  BOTH_SIGNS(__vabsdiff);
  BOTH_SIGNS(__vsad);
  BOTH_SIGNS(__vavg);
  BOTH_SIGNS(__vmin);
  BOTH_SIGNS(__vmax);
  BOTH_SIGNS(__vcmplt);
  BOTH_SIGNS(__vcmple);
  BOTH_SIGNS(__vcmpgt);
  BOTH_SIGNS(__vcmpge);
  BOTH_SIGNS(__vsetlt);
  BOTH_SIGNS(__vsetle);
  BOTH_SIGNS(__vsetgt);
  BOTH_SIGNS(__vsetge);
}

#define MIN_MAX(before, after, ...) \
  EXACT(joined(before##min##after(__VA_ARGS__), before##max##after(__VA_ARGS__)))
#define THREE_WAY(lanes)            \
  MIN_MAX(__vi, 3##lanes, a, b, c); \
  MIN_MAX(__viadd, lanes, a, b, c)
#define CHOICE(name, ...) EXACT((value = name(a, b, __VA_ARGS__), joined(high + 2 * low, value)))

__global__ void dpx(const char* label, Cases<long long> cases) {
  uint64_t digests[kinds] = {};
  THREE_WAY(_s32);
  THREE_WAY(_s32_relu);
  THREE_WAY(_u32);
  THREE_WAY(_s16x2);
  THREE_WAY(_s16x2_relu);
  THREE_WAY(_u16x2);
  MIN_MAX(__vi, _s32_relu, a, b);
  MIN_MAX(__vi, _s16x2_relu, a, b);
  bool high = false, low = false;
  unsigned value = 0;
  CHOICE(__vibmin_s32, &low);
  CHOICE(__vibmax_s32, &low);
  CHOICE(__vibmin_u32, &low);
  CHOICE(__vibmax_u32, &low);
  CHOICE(__vibmin_s16x2, &high, &low);
  CHOICE(__vibmax_s16x2, &high, &low);
  CHOICE(__vibmin_u16x2, &high, &low);
  CHOICE(__vibmax_u16x2, &high, &low);
}

#define ROUNDED_ARITHMETIC(prefix)  \
  EACH_ROUNDING(prefix##add, a, b); \
  EACH_ROUNDING(prefix##sub, a, b); \
  EACH_ROUNDING(prefix##mul, a, b); \
  EACH_ROUNDING(prefix##div, a, b); \
  EACH_ROUNDING(prefix##rcp, a);    \
  EACH_ROUNDING(prefix##sqrt, a)

__global__ void floats(const char* label, Cases<float> cases) {
  uint64_t digests[kinds] = {};
  ROUNDED_ARITHMETIC(__f);
  EACH_ROUNDING(__fmaf, a, b, c);
  EACH_ROUNDING(__fmaf_ieee, a, b, c);
  EXACT(__frsqrt_rn(a));
  EXACT(__saturatef(a));
}

__global__ void doubles(const char* label, Cases<double> cases) {
  uint64_t digests[kinds] = {};
  ROUNDED_ARITHMETIC(__d);
  EACH_ROUNDING(__fma, a, b, c);
}

// The tolerances leave room for the errors that CUDA's guide allows: at most 8 last digits.
#define SPECIAL(name, xs)        \
  CLOSE("1e-6", xs, name##f(x)); \
  CLOSE("2e-15", xs, name(double(x)))
#define LENGTH(name, ...)                        \
  CLOSE("1e-6", anywhere, name##f(__VA_ARGS__)); \
  CLOSE("2e-15", anywhere, name(__VA_ARGS__))

__global__ void maths(const char* label, Cases<float>) {
  const float anywhere[] = {-INFINITY, -7.25f, -1, 0, 1e-20f, 0.3f, 0.5f, 2, 30, INFINITY, NAN};
  const float chances[] = {-1, -0.6f, 0, 1e-30f, 0.01f, 0.4f, 0.9999f, 1, 1.7f, 2, NAN};
  SPECIAL(rsqrt, anywhere);
  SPECIAL(rcbrt, anywhere);
  SPECIAL(sinpi, anywhere);
  SPECIAL(cospi, anywhere);
  SPECIAL(erfcx, anywhere);
  SPECIAL(normcdf, anywhere);
  SPECIAL(cyl_bessel_i0, anywhere);
  SPECIAL(cyl_bessel_i1, anywhere);
  SPECIAL(erfinv, chances);
  SPECIAL(erfcinv, chances);
  SPECIAL(normcdfinv, chances);
  LENGTH(rhypot, x, 0.5f);
  LENGTH(norm3d, x, 0.5f, 3);
  LENGTH(rnorm3d, x, 0.5f, 3);
  LENGTH(norm4d, x, 0.5f, 3, x);
  LENGTH(rnorm4d, x, 0.5f, 3, x);

  float pair[2] = {};
  double wide[2] = {};
  CLOSE("1e-6", anywhere, (sincospif(x, pair, pair + 1), 3 * pair[0] + pair[1]));
  CLOSE("2e-15", anywhere, (sincospi(double(x), wide, wide + 1), 3 * wide[0] + wide[1]));
  CLOSE("1e-6", anywhere, (sincosf(x, pair, pair + 1), 3 * pair[0] + pair[1]));
  CLOSE("2e-15", anywhere, (sincos(double(x), wide, wide + 1), 3 * wide[0] + wide[1]));
  CLOSE("1e-6", anywhere, (pair[0] = x, pair[1] = 2, normf(2, pair) + rnormf(2, pair)));
  CLOSE("2e-15", anywhere, (wide[0] = x, wide[1] = 2, norm(2, wide) + rnorm(2, wide)));

  const float modest[] = {-2.5f, 0, 0.3f, 1, 3};
  CLOSE("2e-6", modest, __expf(x));
  CLOSE("2e-6", modest, __exp10f(x));
  CLOSE("1e-6+1e-6", modest, __logf(x));
  CLOSE("1e-6+1e-6", modest, __log2f(x));
  CLOSE("1e-6+1e-6", modest, __log10f(x));
  CLOSE("1e-6+1e-6", modest, __sinf(x));
  CLOSE("1e-6+1e-6", modest, __cosf(x));
  CLOSE("2e-6+2e-6", modest, __tanf(x));
  CLOSE("5e-4", modest, __tanhf(x));
  CLOSE("2e-6", modest, __powf(x, 1.5f));
  CLOSE("1e-6", modest, __fdividef(x, 0.7f));
  CLOSE("1e-6", modest, cuCimagf(cuCmulf(make_cuComplex(x, 2), cuConjf(make_cuComplex(3, 1)))));
  CLOSE("1e-6", modest, cuCrealf(cuCdivf(make_cuComplex(x, 2), make_cuComplex(3e30f, 1e30f))));
  CLOSE("2e-15", modest, cuCabs(cuCfma({x, 2}, {3, -1}, {0.5, x})));
}

__global__ void vector_atomics(float4* four, float2* two) {
  atomicAdd(four, make_float4(1, threadIdx.x, -2, 0.5f));
  atomicAdd(two, make_float2(threadIdx.x, 3));
}

int main() {
  const Cases<long long> numbers = integer_cases();
  run(integers, "integer", numbers);
  run(simd, "integer", numbers);
  run(dpx, "integer", numbers);
  run(floats, "float", float_cases<float>(24, 127));
  run(doubles, "double", float_cases<double>(53, 1023));
  run(maths, "maths", Cases<float>{});

  float* sums;
  cudaMallocManaged(&sums, 6 * sizeof(float));
  cudaMemset(sums, 0, 6 * sizeof(float));
  vector_atomics<<<2, 32>>>(reinterpret_cast<float4*>(sums), reinterpret_cast<float2*>(sums + 4));
  cudaDeviceSynchronize();
  printf("atomicAdd of float4 and float2:");
  for (int i = 0; i < 6; ++i) printf(" %g", sums[i]);
  printf("\n");
}
