// The ordinary instructions of PTX. Each line's text finds the inputs in a, b and c, their lower 16
// bits in ha, hb and hc, and all 64 in la, lb and lc. It leaves its result in d, hd or ld.
#include "digests.cuh"

#define WITH_REGISTERS(result, text, x, y, z, pointer)                                     \
  asm volatile(                                                                            \
      "{ .reg .b16 ha, hb, hc, hd; .reg .b32 a, b, c, d, e; .reg .b64 la, lb, lc, ld, at;" \
      ".reg .pred p, q; mov.b64 la, %1; mov.b64 lb, %2; mov.b64 lc, %3; mov.b64 at, %4;"   \
      "cvt.u32.u64 a, la; cvt.u32.u64 b, lb; cvt.u32.u64 c, lc;"                           \
      "cvt.u16.u32 ha, a; cvt.u16.u32 hb, b; cvt.u16.u32 hc, c;"                           \
      "mov.b16 hd, 0; mov.b32 d, 0; mov.b64 ld, 0;" text                                   \
      "; cvt.u32.u16 e, hd; or.b32 d, d, e; cvt.u64.u32 la, d; or.b64 %0, ld, la; }"       \
      : "=l"(result)                                                                       \
      : "l"(x), "l"(y), "l"(z), "l"(pointer)                                               \
      : "memory")

template <class To, class From>
__device__ To same_bits(From x) {
  To y{};
  memcpy(static_cast<void*>(&y), &x, sizeof x < sizeof y ? sizeof x : sizeof y);
  return y;
}

template <class T>
__device__ __noinline__ void note_as(uint64_t* digests, int kind, uint64_t bits) {
  note_result(digests, kind, result_bits(same_bits<T>(bits)));
}

__device__ uint4 cell;  // `at` points here

#define AS(Result, text)                                                         \
  printf("%s %s:", label, text);                                                 \
  _Pragma("unroll 1") for (int i = 0; i < cases.count; ++i) {                    \
    const auto [a, b, c, kind] = cases.all[i];                                   \
    uint64_t result;                                                             \
    WITH_REGISTERS(result, text, same_bits<uint64_t>(a), same_bits<uint64_t>(b), \
                   same_bits<uint64_t>(c), &cell);                               \
    note_as<Result>(digests, kind, result);                                      \
  }                                                                              \
  end_line(digests)
#define BITS(text) AS(uint64_t, text)
#define BOTH_SIGNS(opcode, rest) \
  BITS(opcode ".s" rest);        \
  BITS(opcode ".u" rest)
#define TRUTH(text) BITS(text "; selp.b32 d, 1, 0, p")

__global__ void integers(const char* label, Cases<long long> cases) {
  uint64_t digests[kinds] = {};
  BITS("add.s32 d, a, -5; sub.s64 ld, la, lb");
  BITS("add.sat.s32 d, a, b");
  BITS("sub.sat.s32 d, a, b");
  BITS("add.cc.u32 d, a, b; addc.cc.u32 d, d, c; addc.u32 d, d, 0");
  BITS("sub.cc.u32 d, a, b; subc.u32 d, c, d");
  BITS("mad.lo.cc.u32 d, a, b, c; madc.hi.u32 d, a, b, d");
  BOTH_SIGNS("mul.lo", "16 hd, ha, hb");
  BOTH_SIGNS("mul.hi", "64 ld, la, lb");
  BOTH_SIGNS("mul.wide", "16 d, ha, hb");
  BOTH_SIGNS("mad.hi", "32 d, a, b, c");
  BOTH_SIGNS("mad.wide", "32 ld, a, b, lc");
  BOTH_SIGNS("mul24.hi", "32 d, a, b");
  BOTH_SIGNS("mad24.lo", "32 d, a, b, c");
  BOTH_SIGNS("shr.u32 b, b, 1; or.b32 b, b, 1; div", "32 d, a, b");
  BOTH_SIGNS("shr.u32 b, b, 1; or.b32 b, b, 1; rem", "32 d, a, b");
  BOTH_SIGNS("sad", "32 d, a, b, c");
  BOTH_SIGNS("min", "32 d, a, b");
  BOTH_SIGNS("max", "64 ld, la, lb");
  BOTH_SIGNS("shr", "32 d, a, b");
  BOTH_SIGNS("bfind", "64 d, la");
  BOTH_SIGNS("bfind.shiftamt", "32 d, a");
  BOTH_SIGNS("and.b32 b, b, 63; and.b32 c, c, 63; bfe", "32 d, a, b, c");
  BOTH_SIGNS("szext.wrap", "32 d, a, b");
  BOTH_SIGNS("dp4a.s32", "32 d, a, b, c");
  BOTH_SIGNS("dp2a.hi.u32", "32 d, a, b, c");
  BITS("abs.s32 d, a; neg.s64 ld, lb");
  BITS("and.b32 d, a, b; xor.b32 d, d, c; not.b32 d, d; cnot.b16 hd, ha");
  BITS("lop3.b32 d, a, b, c, (0xf0 & 0xcc) ^ 0xaa");
  BITS("shl.b64 ld, la, b");
  BITS("shf.l.wrap.b32 d, a, b, c");
  BITS("shf.r.clamp.b32 d, a, b, c");
  BITS("popc.b64 d, la");
  BITS("clz.b32 d, a");
  BITS("brev.b32 d, a");
  BITS("and.b32 c, c, 63; bfi.b32 d, a, b, c, 5");
  BITS("bmsk.clamp.b32 d, a, b");
  BITS("prmt.b32 d, a, b, c");
  BITS("prmt.b32.f4e d, a, b, c");
  BITS("prmt.b32.b4e d, a, b, c");
  BITS("prmt.b32.rc8 d, a, b, c");
  BITS("prmt.b32.ecl d, a, b, c");
  BITS("prmt.b32.ecr d, a, b, c");
  BITS("prmt.b32.rc16 d, a, b, c");
  BITS("mov.b64 {a, b}, lc; mov.b32 {ha, hb}, b; mov.b64 ld, {hb, hc, ha, hc}");
  TRUTH("setp.lt.s32 p, a, b");
  TRUTH("setp.hs.u64 q, la, lb; setp.ne.xor.b32 q|p, a, c, !q");
  BITS(
      "and.b32 c, c, 7; again: add.u32 d, d, a; sub.s32 c, c, 1; setp.ge.s32 p, c, 0; @p bra "
      "again");
  BITS("cvt.sat.s8.s32 d, a");
  BITS("cvt.sat.u16.s64 hd, la");
  BITS("cvt.s64.s16 ld, ha");
  BITS("cvt.rz.f32.s64 d, la");
  BITS("cvt.rn.f64.u64 ld, la");
  BITS("cvt.rm.f16.s32 hd, a");
}

#define ATOMIC(op)                               \
  BITS("st.global.b64 [at], lc; atom.global." op \
       "; ld.volatile.global.b64 lc, [at]; xor.b64 ld, ld, lc")

__global__ void memory(const char* label, Cases<long long> cases) {
  uint64_t digests[kinds] = {};
  BITS("st.global.cs.v4.b32 [at], {a, b, c, a}; ld.global.cg.v2.b32 {e, d}, [at+8]");
  BITS("st.v2.b64 [at], {la, lb}; ld.global.L1::no_allocate.s8 d, [at + 9]");
  BITS("st.release.gpu.b32 [at], a; fence.acq_rel.gpu; ld.acquire.gpu.u16 hd, [at+2]");
  BITS(
      "st.b32 [at], a; red.relaxed.gpu.global.add.u32 [at], b; membar.gl; ld.relaxed.cta.b32 d, "
      "[at]");
  ATOMIC("add.u64 ld, [at], la");
  ATOMIC("min.s32 d, [at], a");
  ATOMIC("max.u32 d, [at], a");
  ATOMIC("inc.u32 d, [at], a");
  ATOMIC("dec.u32 d, [at], a");
  ATOMIC("xor.b32 d, [at], a");
  ATOMIC("exch.b32 d, [at], a");
  ATOMIC("cas.b32 d, [at], a, b");
}

// Random bits are as good as any for floats of 16 and 8 bits.
__global__ void small_floats(const char* label, Cases<long long> cases) {
  uint64_t digests[kinds] = {};
  AS(half2, "add.f16x2 d, a, b");
  AS(half2, "sub.sat.f16 hd, ha, hb");
  AS(half2, "mul.ftz.f16x2 d, a, b");
  AS(half2, "fma.rn.relu.f16x2 d, a, b, c");
  AS(half2, "max.NaN.f16x2 d, a, b");
  AS(half2, "neg.f16x2 d, a");
  AS(nv_bfloat162, "fma.rn.bf16x2 d, a, b, c");
  AS(nv_bfloat162, "min.bf16 hd, ha, hb");
  AS(float, "cvt.f32.f16 d, ha");
  AS(float, "cvt.f32.bf16 d, ha");
  AS(half2, "cvt.rn.f16x2.e4m3x2 d, ha");
  AS(half2, "cvt.rn.relu.f16x2.e5m2x2 d, ha");
  BITS("and.b32 a, a, 0xfbfffbff; cvt.rn.satfinite.e4m3x2.f16x2 hd, a");
  BITS("cvt.rni.s32.f16 d, ha");
  TRUTH("setp.gtu.f16x2 q|p, a, b");
}

__global__ void floats(const char* label, Cases<float> cases) {
  uint64_t digests[kinds] = {};
  AS(float, "add.rz.f32 d, a, b");
  AS(float, "sub.ftz.f32 d, a, b");
  AS(float, "mul.rn.sat.f32 d, a, 0f3e800000");
  AS(float, "fma.rm.f32 d, a, b, c");
  AS(float, "mad.rn.f32 d, a, -1.5, c");
  AS(float, "div.rn.f32 d, a, b");
  AS(float, "sqrt.rp.f32 d, a");
  AS(float, "rcp.rn.f32 d, a");
  AS(float, "min.f32 d, a, b");
  AS(float, "max.NaN.f32 d, a, b");
  AS(float, "abs.f32 d, a; neg.f32 d, d");
  AS(float, "abs.f32 e, b; copysign.f32 d, -1.0, e");
  AS(float, "cvt.rni.f32.f32 d, a");
  AS(float, "cvt.sat.f32.f32 d, a");
  AS(float, "cvt.rna.tf32.f32 d, a; and.b32 d, d, 0xffffe000");
  AS(float, "cvt.rz.tf32.f32 d, a");
  AS(double,
     "cvt.f64.f32 la, a; cvt.f64.f32 lb, b; div.rz.f64 ld, la, lb; fma.rn.f64 ld, ld, la, lb");
  AS(half2, "cvt.rz.f16.f32 hd, a");
  AS(half2, "cvt.rn.relu.f16x2.f32 d, a, b");
  AS(nv_bfloat162, "cvt.rn.bf16x2.f32 d, a, b");
  AS(nv_bfloat162, "cvt.rn.satfinite.bf16.f32 hd, a");
  BITS("cvt.rn.satfinite.e4m3x2.f32 hd, a, b");
  BITS("cvt.rn.satfinite.e5m2x2.f32 hd, a, b");
  BITS("cvt.rzi.s32.f32 d, a");
  BITS("cvt.rpi.u64.f32 ld, a");
  BITS("cvt.rni.sat.s8.f32 d, a");
  TRUTH("setp.le.f32 p, a, b");
  TRUTH("setp.neu.ftz.f32 p, a, b");
  TRUTH("setp.nan.f32 p, a, b");
  TRUTH("testp.subnormal.f32 p, a");
  TRUTH("testp.finite.f32 p, a");
}

#define APPROXIMATE(tolerance, instruction)         \
  printf("%s ~%s:", instruction, tolerance);        \
  for (const float x : {0.01f, 0.3f, 1.0f, 2.5f}) { \
    float y;                                        \
    asm(instruction " %0, %1;" : "=f"(y) : "f"(x)); \
    printf(" %.9g", y);                             \
  }                                                 \
  printf("\n")

__global__ void approximations() {
  APPROXIMATE("5e-7", "ex2.approx.ftz.f32");
  APPROXIMATE("5e-7+5e-7", "lg2.approx.f32");
  APPROXIMATE("5e-7", "rcp.approx.ftz.f32");
  APPROXIMATE("5e-7", "rsqrt.approx.f32");
  APPROXIMATE("5e-7", "sqrt.approx.f32");
  APPROXIMATE("0+1e-6", "sin.approx.f32");
  APPROXIMATE("0+1e-6", "cos.approx.f32");
  APPROXIMATE("5e-4", "tanh.approx.f32");
}

__device__ __noinline__ void print_lanes(const char* text, unsigned mine) {
  if (threadIdx.x == 0) printf("%s:", text);
  for (int lane = 0; lane < 32; ++lane) {
    const unsigned value = __shfl_sync(~0u, mine, lane);
    if (threadIdx.x == 0) printf(lane < 31 ? " %x" : " %x\n", value);
  }
}

// Here a is the lane, and b and c are mixed from it.
#define IN_WARP(text)                                                                    \
  WITH_REGISTERS(result, text, lane, lane * 7 % 5, lane * 0x1f3d5b79 % 256 - 99, &cell); \
  print_lanes(text, unsigned(result))

__global__ void warp() {
  const uint64_t lane = threadIdx.x;
  uint64_t result;
  IN_WARP("shfl.sync.up.b32 d|p, a, 3, 0x1800, -1; @!p mov.b32 d, 255");
  IN_WARP("shfl.sync.down.b32 d, a, b, 0x101f, -1");
  IN_WARP("shfl.sync.bfly.b32 d, a, 9, 0x181f, -1");
  IN_WARP("shfl.sync.idx.b32 d, a, c, 0x1c1f, 0xffffffff");
  IN_WARP("setp.eq.u32 p, b, 2; vote.sync.ballot.b32 d, !p, -1");
  IN_WARP("setp.eq.u32 p, b, 2; vote.sync.any.pred q, p, -1; selp.b32 d, 1, 0, q");
  IN_WARP("setp.eq.u32 p, b, 2; vote.sync.all.pred q, p, -1; selp.b32 d, 1, 0, q");
  IN_WARP("setp.eq.u32 p, b, 9; vote.sync.uni.pred q, p, -1; selp.b32 d, 1, 0, q");
  IN_WARP("match.any.sync.b32 d, b, -1");
  IN_WARP("match.all.sync.b32 d|p, b, -1");
  IN_WARP("redux.sync.add.u32 d, c, -1");
  IN_WARP("redux.sync.min.s32 d, c, -1");
  IN_WARP("redux.sync.xor.b32 d, c, -1");
  IN_WARP("elect.sync e|p, -1; selp.b32 d, 1, 0, p");
  IN_WARP("setp.eq.u32 p, b, 2; bar.red.popc.u32 d, 0, p");
  IN_WARP("bar.warp.sync -1; mov.u32 d, %%laneid; mov.u32 e, %%ntid.x; add.u32 d, d, e");
  IN_WARP("mov.u32 d, %%lanemask_le");
  IN_WARP("mov.u32 d, %%lanemask_gt");
  IN_WARP("isspacep.global p, at; isspacep.shared q, at; selp.b32 d, 1, 0, p; @q mov.b32 d, 2");
}

int main() {
  const Cases<long long> whole = integer_cases(15);
  run(integers, "integer", whole);
  run(memory, "memory", whole);
  run(small_floats, "small", integer_cases(40));
  run(floats, "float", float_cases<float>(24, 127, 15));
  approximations<<<1, 1>>>();
  warp<<<1, 32>>>();
  return cudaDeviceSynchronize() != cudaSuccess;
}
