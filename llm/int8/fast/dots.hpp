// All that the 8-bit matmul needs to know of an instruction set. In add_dots(), each lane of
// `weights` and of `x` holds a quad, and the lane of `sums` gains their dot product.
// Integers add up exactly, so every instruction set gives the same sums.
#pragma once

#include <cstdint>

#if defined(__AVX2__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace pop::fast::dots {

#if defined(__AVX512BW__)
constexpr int lanes = 16;
#elif defined(__AVX2__)
constexpr int lanes = 8;
#else
constexpr int lanes = 4;
#endif
using Ints = int32_t __attribute__((vector_size(4 * lanes)));
using Shorts = int16_t __attribute__((vector_size(4 * lanes)));
using Floats = float __attribute__((vector_size(4 * lanes)));

#if defined(__AVX512BW__) ? defined(__AVX512VNNI__) : defined(__AVXVNNI__)

// VNNI multiplies unsigned bytes by signed ones. Flipping a weight's top bit adds 128 to it, and
// the caller takes out what that adds to the sum.
constexpr int weight_offset = 128;

inline Ints add_dots(Ints sums, Ints weights, Ints x) {
  weights ^= static_cast<int32_t>(0x80808080);
#if defined(__AVX512BW__)
  return Ints(_mm512_dpbusd_epi32(__m512i(sums), __m512i(weights), __m512i(x)));
#else
  return Ints(_mm256_dpbusd_avx_epi32(__m256i(sums), __m256i(weights), __m256i(x)));
#endif
}

#else

constexpr int weight_offset = 0;

// Two products add up to at most 2 * 127 * 127, which fits in 16 bits. x86 multiplies only unsigned
// bytes by signed ones, so there each weight hands its sign to its partner.
inline Ints add_dots(Ints sums, Ints weights, Ints x) {
#if defined(__AVX512BW__)
  const auto a = __m512i(weights), b = __m512i(x);
  const __m512i partners = _mm512_mask_sub_epi8(b, _mm512_movepi8_mask(a), __m512i(Ints{}), b);
  const __m512i pairs = _mm512_maddubs_epi16(_mm512_abs_epi8(a), partners);
  return sums + Ints(_mm512_madd_epi16(pairs, __m512i(Shorts{} + 1)));
#elif defined(__AVX2__)
  // [region avx2]
  const auto a = __m256i(weights), b = __m256i(x);
  const __m256i pairs = _mm256_maddubs_epi16(_mm256_abs_epi8(a), _mm256_sign_epi8(b, a));
  return sums + Ints(_mm256_madd_epi16(pairs, __m256i(Shorts{} + 1)));
  // [endregion]
#elif defined(__ARM_FEATURE_DOTPROD)
  return vdotq_s32(sums, int8x16_t(weights), int8x16_t(x));
#elif defined(__aarch64__)
  const auto a = int8x16_t(weights), b = int8x16_t(x);
  const int16x8_t low = vmull_s8(vget_low_s8(a), vget_low_s8(b)), high = vmull_high_s8(a, b);
  return vpadalq_s16(sums, vpaddq_s16(low, high));
#else  // any CPU: shifts take out the even bytes and the odd ones, with their signs
  const auto a = Shorts(weights), b = Shorts(x);
  const auto pairs = Ints((a << 8 >> 8) * (b << 8 >> 8) + (a >> 8) * (b >> 8));
  return sums + (pairs << 16 >> 16) + (pairs >> 16);
#endif
}

#endif

// a * b + c. Where the CPU has FMA it is rounded once, and so has the bits of the reference's fmaf.
inline Floats multiply_add(Floats a, Floats b, Floats c) {
#if defined(__AVX512BW__)
  return Floats(_mm512_fmadd_ps(__m512(a), __m512(b), __m512(c)));
#elif defined(__AVX2__) && defined(__FMA__)
  return _mm256_fmadd_ps(a, b, c);
#elif defined(__aarch64__)
  return vfmaq_f32(c, a, b);
#else
  return a * b + c;
#endif
}

}  // namespace pop::fast::dots
