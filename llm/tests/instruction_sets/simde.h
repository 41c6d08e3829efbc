// Makes the code for AVX-512 and VNNI compile to SIMDe's portable imitations of those instructions.
#pragma once

#include <immintrin.h>  // first, so that its own declarations are not renamed
#include <simde/x86/avx512/abs.h>
#include <simde/x86/avx512/dpbusd.h>
#include <simde/x86/avx512/fmadd.h>
#include <simde/x86/avx512/madd.h>
#include <simde/x86/avx512/maddubs.h>
#include <simde/x86/avx512/mov_mask.h>
#include <simde/x86/avx512/sub.h>

#define __m512 simde__m512
#define __m512i simde__m512i
#define _mm512_fmadd_ps simde_mm512_fmadd_ps
#define _mm512_abs_epi8 simde_mm512_abs_epi8
#define _mm512_mask_sub_epi8 simde_mm512_mask_sub_epi8
#define _mm512_movepi8_mask simde_mm512_movepi8_mask
#define _mm512_maddubs_epi16 simde_mm512_maddubs_epi16
#define _mm512_madd_epi16 simde_mm512_madd_epi16
#define _mm512_dpbusd_epi32 simde_mm512_dpbusd_epi32
#define _mm256_dpbusd_avx_epi32 simde_mm256_dpbusd_epi32

#ifdef IMITATE_AVX512
#define __AVX512BW__
#endif
#ifdef IMITATE_VNNI
#define __AVX512VNNI__
#define __AVXVNNI__
#endif
