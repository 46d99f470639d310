// Narrow elements (see word.h) on AVX2. 8-bit ones are widened to 16 bits, since the instruction
// that takes them as they are saturates.
#ifndef KERNELS_NARROW_AVX2_H
#define KERNELS_NARROW_AVX2_H

#include "kernels/narrow_piecewise.h"
#include "kernels/vec_avx2.h"

#define WIDENS 1
#define GROUP (1 + IS_INTEGER)

INLINE vec vec_load_words(const element *p, bool is_signed) {
  const __m128i elements = _mm_loadu_si128((const void *)p);
#if IS_INTEGER
  return (vec)(is_signed ? _mm256_cvtepi8_epi16(elements) : _mm256_cvtepu8_epi16(elements));
#elif defined(KERNELS_FOR_F16)
  (void)is_signed;
  return _mm256_cvtph_ps(elements);
#else
  // One instruction, where extending and shifting are two.
  (void)is_signed;
  const __m256i places = _mm256_setr_epi16(-1, 0x0100, -1, 0x0302, -1, 0x0504, -1, 0x0706, -1,
                                           0x0908, -1, 0x0b0a, -1, 0x0d0c, -1, 0x0f0e);
  return (vec)_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(elements), places);
#endif
}

#if IS_INTEGER
#define HAS_DOT 1
#define DOT_TAKES(a_is_signed, b_is_signed) true

INLINE vec vec_load_extended(const element *p, bool is_signed) {
  const __m128i elements = _mm_loadu_si64(p);
  return (vec)(is_signed ? _mm256_cvtepi8_epi32(elements) : _mm256_cvtepu8_epi32(elements));
}

INLINE vec vec_dot(vec a, bool a_is_signed, vec b, bool b_is_signed, vec c) {
  (void)a_is_signed, (void)b_is_signed;
  return PLUS(c, (vec)_mm256_madd_epi16((__m256i)a, (__m256i)b));
}

// Given the intrinsics, gcc 12 gathers a dot tile's products until its sums spill.
#define HAS_DOT_IN_ORDER 1

INLINE vec_places vec_dot_in_order(vec a, vec b, vec_places c) {
  vec products;
  __asm__ volatile("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
                   : "+x"(c), "=&x"(products)
                   : "x"(a), "x"(b));
  return c;
}
#endif

#endif
