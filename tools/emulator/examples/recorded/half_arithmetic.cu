// Arithmetic, comparisons, maths, shuffles and atomics on half and bfloat16, singly and in pairs.
#include "digests.cuh"

// An operation on single numbers and on pairs.
#define UNARY(one, two) \
  EXACT(one(a));        \
  EXACT(two(Two(a, b)))
#define BINARY(one, two) \
  EXACT(one(a, b));      \
  EXACT(two(Two(a, b), Two(b, c)))
#define TERNARY(one, two) \
  EXACT(one(a, b, c));    \
  EXACT(two(Two(a, b), Two(b, c), Two(c, a)))

template <class One, class Two>
__global__ void arithmetic(const char* label, Cases<One> cases) {
  uint64_t digests[kinds] = {};
  BINARY(__hadd, __hadd2);
  BINARY(__hsub, __hsub2);
  BINARY(__hmul, __hmul2);
  BINARY(__hdiv, __h2div);
  BINARY(__hadd_rn, __hadd2_rn);
  BINARY(__hsub_rn, __hsub2_rn);
  BINARY(__hmul_rn, __hmul2_rn);
  BINARY(__hadd_sat, __hadd2_sat);
  BINARY(__hsub_sat, __hsub2_sat);
  BINARY(__hmul_sat, __hmul2_sat);
  BINARY(__hmin, __hmin2);
  BINARY(__hmax, __hmax2);
  BINARY(__hmin_nan, __hmin2_nan);
  BINARY(__hmax_nan, __hmax2_nan);
  TERNARY(__hfma, __hfma2);
  TERNARY(__hfma_sat, __hfma2_sat);
  TERNARY(__hfma_relu, __hfma2_relu);
  UNARY(__hneg, __hneg2);
  UNARY(__habs, __habs2);
  UNARY(htrunc, h2trunc);
  UNARY(hceil, h2ceil);
  UNARY(hfloor, h2floor);
  UNARY(hrint, h2rint);
  UNARY(__hisnan, __hisnan2);
  EXACT(__hisinf(a));
  EXACT(__hcmadd(Two(a, b), Two(b, c), Two(c, a)));
  EXACT(Two(a + b, a - b));
  EXACT(Two(a * b, a / b));
  EXACT(-(Two(a, b) + Two(b, c)));
  EXACT(Two(a, b) * Two(b, c));
  EXACT(__lowhigh2highlow(Two(a, b)));
}

// The four forms of a comparison: alone and for both, then as a pair and as a mask.
#define COMPARISON(name)                                            \
  EXACT(__h##name(a, b) + 2 * __hb##name##2(Two(a, b), Two(b, c))); \
  EXACT(result_bits(__h##name##2(Two(a, b), Two(b, c))) << 32 |     \
        __h##name##2_mask(Two(a, b), Two(b, c)))

template <class One, class Two>
__global__ void comparisons(const char* label, Cases<One> cases) {
  uint64_t digests[kinds] = {};
  COMPARISON(eq);
  COMPARISON(ne);
  COMPARISON(lt);
  COMPARISON(le);
  COMPARISON(gt);
  COMPARISON(ge);
  COMPARISON(equ);
  COMPARISON(neu);
  COMPARISON(ltu);
  COMPARISON(leu);
  COMPARISON(gtu);
  COMPARISON(geu);
  EXACT((a == b) | (a != b) << 1 | (a < b) << 2 | (a <= b) << 3 | (a > b) << 4 | (a >= b) << 5);
  EXACT((Two(a, b) == Two(b, c)) | (Two(a, b) != Two(b, c)) << 1 | (Two(a, b) < Two(b, c)) << 2);
}

// A GPU's results may be a last digit away from the nearest.
#define FUNCTION(name)                           \
  CLOSE(last_digit, xs, float(h##name(One(x)))); \
  CLOSE(last_digit, xs, __high2float(h2##name(Two(One(1), One(x)))))

template <class One, class Two>
__global__ void maths(const char* label, Cases<One>) {
  const char* const last_digit = float(One(257)) == 257 ? "1e-3" : "8e-3";
  const float xs[] = {-INFINITY, -2.5f, 0, 0.1f, 0.75f, 1, 4, INFINITY, NAN};
  FUNCTION(sqrt);
  FUNCTION(rsqrt);
  FUNCTION(rcp);
  FUNCTION(log);
  FUNCTION(log2);
  FUNCTION(log10);
  FUNCTION(exp);
  FUNCTION(exp2);
  FUNCTION(exp10);
  FUNCTION(sin);
  FUNCTION(cos);
  FUNCTION(tanh);
  FUNCTION(tanh_approx);
}

template <class T>
__device__ T added_atomically(T* memory, T start, T operand) {
  *memory = start;
  atomicAdd(memory, operand);
  return *memory;
}

template <class One, class Two>
__global__ void atomics(const char* label, Cases<One> cases) {
  uint64_t digests[kinds] = {};
  Two* const spare = reinterpret_cast<Two*>(cases.all + cases.count);
  EXACT(added_atomically(&spare->y, a, b));
  EXACT(added_atomically(spare, Two(a, b), Two(b, c)));
}

template <class One, class Two>
__global__ void shuffles(int bits) {
  const One mine = int(threadIdx.x);
  const Two pair(mine, -mine);
  const One ones[] = {__shfl_sync(~0u, mine, 9), __shfl_up_sync(~0u, mine, 2),
                      __shfl_down_sync(~0u, mine, 3, 8), __shfl_xor_sync(~0u, mine, 16)};
  const Two twos[] = {__shfl_sync(~0u, pair, 9), __shfl_up_sync(~0u, pair, 2),
                      __shfl_down_sync(~0u, pair, 3, 8), __shfl_xor_sync(~0u, pair, 16)};
  if (threadIdx.x != 5) return;
  printf("shuffles with %d digits:", bits);
  for (const One one : ones) printf(" %g", float(one));
  for (const Two two : twos) printf(" %g,%g", __low2float(two), __high2float(two));
  printf("\n");
}

template <class One, class Two>
void run_all(const char* label, int digits, int top) {
  const Cases<One> cases = float_cases<One>(digits, top);
  run(arithmetic<One, Two>, label, cases);
  run(comparisons<One, Two>, label, float_cases<One>(digits, top, 20));
  run(maths<One, Two>, label, cases);
  run(atomics<One, Two>, label, cases);
  shuffles<One, Two><<<1, 32>>>(digits);
  cudaDeviceSynchronize();
}

int main() {
  run_all<half, half2>("half", 11, 15);
  run_all<nv_bfloat16, nv_bfloat162>("bfloat16", 8, 127);
}
