// float4 and its kin, with the sizes and alignments that they have on a GPU.
#pragma once

// clang-format off
#define POP_VECTORS(name, T)                                                          \
  struct name##1 { T x; };                                                            \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                                  \
  struct name##3 { T x, y, z; };                                                      \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };       \
  POP_INLINE name##1 make_##name##1(T x) { return {x}; }                              \
  POP_INLINE name##2 make_##name##2(T x, T y) { return {x, y}; }                      \
  POP_INLINE name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }              \
  POP_INLINE name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
// clang-format on

POP_VECTORS(char, signed char)
POP_VECTORS(uchar, unsigned char)
POP_VECTORS(short, short)
POP_VECTORS(ushort, unsigned short)
POP_VECTORS(int, int)
POP_VECTORS(uint, unsigned)
POP_VECTORS(long, long)
POP_VECTORS(ulong, unsigned long)
POP_VECTORS(longlong, long long)
POP_VECTORS(ulonglong, unsigned long long)
POP_VECTORS(float, float)
POP_VECTORS(double, double)
#undef POP_VECTORS

// CUDA 13 lets a vector of 32 bytes choose its alignment: double4_16a or double4_32a.
// clang-format off
#define POP_ALIGNED_VECTOR(name, T, bytes)     \
  struct alignas(bytes) name { T x, y, z, w; }; \
  POP_INLINE name make_##name(T x, T y, T z, T w) { return {x, y, z, w}; }
#define POP_WIDE_VECTORS(name, T) \
  POP_ALIGNED_VECTOR(name##4_16a, T, 16) POP_ALIGNED_VECTOR(name##4_32a, T, 32)
// clang-format on
POP_WIDE_VECTORS(long, long)
POP_WIDE_VECTORS(ulong, unsigned long)
POP_WIDE_VECTORS(longlong, long long)
POP_WIDE_VECTORS(ulonglong, unsigned long long)
POP_WIDE_VECTORS(double, double)
#undef POP_WIDE_VECTORS
#undef POP_ALIGNED_VECTOR

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};

// clang tests no alignment in `float4 v = p[i]`, but does when a reference is bound. So the
// rewriter puts this before the value.
#if defined(POP_CHECKED) && defined(__clang__)
namespace pop_emulator {
struct Bind {
  template <class T>
  POP_INLINE constexpr T&& operator=(T&& value) const {
    return static_cast<T&&>(value);
  }
};
}  // namespace pop_emulator
#define POP_BIND ::pop_emulator::Bind{} =
#else
#define POP_BIND
#endif

// g++ calls no hook for a struct that is an argument of a call, or that a call returns into memory,
// as in `out[i] = f(in[i])`. It does once the call is inlined: see rewriter/by_value.cpp.
#if defined(POP_CHECKED) && !defined(__clang__) && (defined(__PIE__) || !defined(__PIC__))
#pragma GCC diagnostic ignored "-Wattributes"  // that the function is not declared inline
#define POP_PASSES_STRUCTS __attribute__((always_inline))
#else
#define POP_PASSES_STRUCTS
#endif
