// Narrow elements (see word.h) on AVX-512. 8-bit ones need VNNI, and bf16 is summed in pairs if
// BY_BF16_INSTRUCTIONS.
#ifndef KERNELS_NARROW_AVX512_H
#define KERNELS_NARROW_AVX512_H

#include "kernels/vec_avx512.h"

INLINE void copy_padded(void *buffer, const void *p, int64_t bytes) {
  _mm512_storeu_si512(buffer, _mm512_maskz_loadu_epi8(UINT64_MAX >> (64 - bytes), p));
}

#if IS_INTEGER || defined(BY_BF16_INSTRUCTIONS)
#define WIDENS 0
#define HAS_DOT 1
#define DOT_TAKES(a_is_signed, b_is_signed) (!IS_INTEGER || (a_is_signed) != (b_is_signed))
#define GROUP (IS_INTEGER ? 4 : 2)

INLINE vec vec_load_words(const element *p, bool is_signed) {
  (void)is_signed;
  return vec_load(p);
}

INLINE vec vec_load_extended(const element *p, bool is_signed) {
  (void)is_signed;
  return (vec)(IS_INTEGER ? _mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)p))
                          : _mm512_cvtepu16_epi32(_mm256_loadu_si256((const void *)p)));
}

// Given the intrinsics, gcc 12 copies every sum at every step.
INLINE vec vec_dot(vec a, bool a_is_signed, vec b, bool b_is_signed, vec c) {
  (void)b_is_signed;
#if IS_INTEGER
  __asm__ volatile("vpdpbusd %2, %1, %0"
                   : "+v"(c)
                   : "v"(a_is_signed ? b : a), "v"(a_is_signed ? a : b));
#else
  (void)a_is_signed;
  __asm__ volatile("vdpbf16ps %2, %1, %0" : "+v"(c) : "v"(a), "v"(b));
#endif
  return c;
}
#else
#define WIDENS 1
#define GROUP 1

INLINE vec vec_load_words(const element *p, bool is_signed) {
  (void)is_signed;
  const __m256i elements = _mm256_loadu_si256((const void *)p);
#ifdef KERNELS_FOR_F16
  return _mm512_cvtph_ps(elements);
#else
  // One instruction, where extending and shifting are two.
  const __m512i places =
      _mm512_slli_epi32(_mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0), 16);
  return (vec)_mm512_maskz_permutexvar_epi16(0xaaaaaaaa, places, _mm512_castsi256_si512(elements));
#endif
}
#endif

#endif
