// Runs an expression of a, b and c over many inputs, in one thread, and prints one line:
//
//   __hadd(a, b): 3c00 7c00 ... edges=1f0e22 ordinary=90c3d1 ties=... tiny=... huge=... nan=...
//
// First come the bits of a few results, in the order of `shown` below. Then comes a digest for each
// kind of input. All NaNs count as one: which one comes out is not part of what is emulated.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>

enum Kind { shown, edges, ordinary, ties, tiny, huge, not_a_number, kinds };

template <class T>
struct Case {
  T a, b, c;
  Kind kind;
};

template <class T>
struct Cases {
  Case<T>* all;
  int count;

  void add(T a, T b, T c, Kind kind) { all[count++] = {a, b, c, kind}; }
};

template <class T>
Cases<T> room_for(int count) {
  Cases<T> cases{};
  cudaMallocManaged(&cases.all, count * sizeof(Case<T>));
  return cases;
}

inline uint64_t random_bits() {  // xorshift
  static uint64_t state = 0x9e3779b97f4a7c15;
  state ^= state << 13;
  state ^= state >> 7;
  return state ^= state << 17;
}

// A number with so many binary digits, and an exponent in this range.
inline double random_number(int digits, int lowest, int highest) {
  const double fraction = double((random_bits() | 1ull << 63) >> (64 - digits));
  const int exponent = lowest + int(random_bits() % (highest - lowest + 1));
  return ldexp(random_bits() % 2 ? fraction : -fraction, exponent - digits + 1);
}

// Inputs of a type with `digits` binary digits, for results whose normal numbers have exponents
// from 1 - `top` to `top`. Ties have few digits, or are a last digit away from such a number.
template <class T>
Cases<T> float_cases(int digits, int top, int each = 150) {
  Cases<T> cases = room_for<T>(4 * each + 300);
  const auto add = [&](const double(&x)[3], Kind kind) {
    cases.add(T(x[0]), T(x[1]), T(x[2]), kind);
  };
  const double large = ldexp(1.5, top), small = ldexp(1.25, -top - 2);
  add({0.1, 3, -0.3}, shown);
  add({-2.5, 0.7, 1}, shown);
  add({-0.0, 0, -0.0}, shown);
  add({small, -small, small}, shown);
  add({large, large, -large}, shown);
  add({-INFINITY, 1, INFINITY}, shown);
  add({NAN, 1, 1}, shown);

  const double special[] = {0,     -0.0,   0.5,    1,       -1,    -1.5,     65520,
                            small, -small, 0x1p31, -0x1p63, large, INFINITY, -INFINITY};
  for (const double a : special) {
    for (const double b : special) add({a, b, special[random_bits() % 14]}, edges);
    add({NAN, a, 1}, not_a_number);
    add({a, NAN, 1}, not_a_number);
    add({a, 1, NAN}, not_a_number);
  }
  const auto near_tie = [&] {
    const double x = random_number(2 + int(random_bits() % (digits < 25 ? digits - 1 : 24)), -3, 9);
    return x + ldexp(double(random_bits() % 3) - 1, ilogb(x) - digits + 1);
  };
  const auto draw = [&](int lowest, int highest) { return random_number(digits, lowest, highest); };
  for (int i = 0; i < each; ++i) {
    add({draw(-4, 6), draw(-4, 6), draw(-4, 6)}, ordinary);
    add({near_tie(), near_tie(), i % 2 ? near_tie() : small}, ties);
    add({draw(-top - 12, 2 - top), i % 2 ? draw(-2, 2) : draw(-top - 8, -top),
         draw(-top - 8, -top)},
        tiny);
    add({draw(i % 2 ? top - 1 : 7, min(top + 1, i % 2 ? 1023 : 65)), draw(-1, 1),
         draw(top - 1, top)},
        huge);
  }
  return cases;
}

// All 65,536 values of a half or a bfloat16, as a.
template <class T>
Cases<T> every_value(unsigned infinity) {
  Cases<T> cases = room_for<T>(1 << 16);
  for (unsigned bits = 0; bits < 1 << 16; ++bits) {
    const unsigned size = bits & 0x7fff;
    T x;
    memcpy(static_cast<void*>(&x), &bits, sizeof x);
    const Kind kind = size > infinity                 ? not_a_number
                      : size == infinity || size == 0 ? edges
                      : size < 0x0800                 ? tiny
                      : size > 0x7000                 ? huge
                                                      : ordinary;
    cases.add(x, x, x, kind);
  }
  return cases;
}

inline Cases<long long> integer_cases(int each = 100) {
  Cases<long long> cases = room_for<long long>(4 * each + 100);
  const auto add = [&](const uint64_t(&x)[3], Kind kind) { cases.add(x[0], x[1], x[2], kind); };
  add({0x7f80ff01, 0x01ff807f, 3}, shown);
  add({0x80008000, 0x7fff0001, 40}, shown);
  add({0xfedcba9876543211, 0x0123456789abcdef, 0xfffffffffffffffe}, shown);
  const uint64_t special[] = {0, 1, ~0ull, 65520, 0x7fffffff, 0x80000000, 0x80808080, 1ull << 63};
  for (const uint64_t a : special) {
    for (const uint64_t b : special) add({a, b, special[random_bits() % 8]}, edges);
  }
  const auto few_digits = [] {
    const uint64_t digits = random_bits() >> (random_bits() % 2 ? 52 : 55);
    const uint64_t shifted = digits << random_bits() % 53;
    return shifted + random_bits() % 3 - 1;
  };
  for (int i = 0; i < each; ++i) {
    add({random_bits() >> 47, random_bits() >> 47, random_bits() >> 47}, ordinary);
    add({few_digits(), few_digits(), few_digits()}, ties);
    add({random_bits() % 80 - 40, random_bits() % 80 - 40, random_bits() % 80 - 40}, tiny);
    add({random_bits(), random_bits(), random_bits()}, huge);
  }
  return cases;
}

// A cast that reads the same in a line's name: the emulator rewrites the usual ones.
template <class To, class From>
__device__ To as(From x) {
  return static_cast<To>(x);
}

constexpr uint64_t any_nan = 0xbad;

template <class T>
__device__ uint64_t result_bits(T x) {
  uint64_t bits = 0;
  memcpy(&bits, &x, sizeof x);
  return bits;
}
__device__ inline uint64_t result_bits(float x) { return x != x ? any_nan : __float_as_uint(x); }
__device__ inline uint64_t result_bits(double x) {
  return x != x ? any_nan : __double_as_longlong(x);
}
__device__ inline uint64_t bits_unless_nan(unsigned bits, unsigned infinity) {
  return (bits & 0x7fff) > infinity ? any_nan : bits;
}
__device__ inline uint64_t result_bits(half x) {
  return bits_unless_nan(__half_as_ushort(x), 0x7c00);
}
__device__ inline uint64_t result_bits(nv_bfloat16 x) {
  return bits_unless_nan(__bfloat16_as_ushort(x), 0x7f80);
}
__device__ inline uint64_t result_bits(half2 x) {
  return bits_unless_nan(__half_as_ushort(x.y), 0x7c00) << 16 |
         bits_unless_nan(__half_as_ushort(x.x), 0x7c00);
}
__device__ inline uint64_t result_bits(nv_bfloat162 x) {
  return bits_unless_nan(__bfloat16_as_ushort(x.y), 0x7f80) << 16 |
         bits_unless_nan(__bfloat16_as_ushort(x.x), 0x7f80);
}
__device__ inline uint64_t result_bits(float2 x) {
  return result_bits(x.y) << 32 | result_bits(x.x);
}

__device__ __noinline__ void note_result(uint64_t* digests, int kind, uint64_t bits) {
  if (kind == shown) printf(" %llx", static_cast<unsigned long long>(bits));
  const uint64_t mixed = (digests[kind] + bits + 1) * 0x9e3779b97f4a7c15;
  digests[kind] = mixed ^ mixed >> 29;
}

__device__ __noinline__ void end_line(uint64_t* digests) {
  const char* const names[] = {"", "edges", "ordinary", "ties", "tiny", "huge", "nan"};
  for (int kind = edges; kind < kinds; ++kind) {
    if (digests[kind]) printf(" %s=%06x", names[kind], unsigned(digests[kind] >> 40));
  }
  printf("\n");
  for (int kind = 0; kind < kinds; ++kind) digests[kind] = 0;
}

// Wants `label`, `cases` and `uint64_t digests[kinds] = {}` in its scope.
#define EXACT(...)                                            \
  printf("%s %s:", label, #__VA_ARGS__);                      \
  _Pragma("unroll 1") for (int i = 0; i < cases.count; ++i) { \
    const auto [a, b, c, kind] = cases.all[i];                \
    note_result(digests, kind, result_bits(__VA_ARGS__));     \
  }                                                           \
  end_line(digests)

#define EACH_ROUNDING(name, ...) \
  EXACT(name##_rn(__VA_ARGS__)); \
  EXACT(name##_rz(__VA_ARGS__)); \
  EXACT(name##_ru(__VA_ARGS__)); \
  EXACT(name##_rd(__VA_ARGS__))

// For what a GPU only approximates. Prints the expression for each x of the array `xs`.
#define CLOSE(tolerance, xs, ...)                                                    \
  printf("%s %s ~%s:", label, #__VA_ARGS__, tolerance);                              \
  _Pragma("unroll 1") for (const auto x : xs) printf(" %.17g", double(__VA_ARGS__)); \
  printf("\n")

// Device code cannot read the host's strings.
template <class T>
void run(void (*kernel)(const char*, Cases<T>), const char* label, Cases<T> cases) {
  char* copy;
  cudaMallocManaged(&copy, strlen(label) + 1);
  cudaMemcpy(copy, label, strlen(label) + 1, cudaMemcpyDefault);
  kernel<<<1, 1>>>(copy, cases);
  cudaError_t error = cudaGetLastError();
  if (error == cudaSuccess) error = cudaDeviceSynchronize();
  if (error == cudaSuccess) return;
  fprintf(stderr, "%s: %s\n", label, cudaGetErrorString(error));
  exit(1);
}
