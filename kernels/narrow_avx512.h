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

#define HAS_INTERLEAVING 1

// Unpacking works within 128 bits, so each line's parts first go to where they will be taken from.
INLINE void vec_load_interleaved(const element *p, int64_t stride, vec v[GROUP]) {
  const __m512i places =
      IS_INTEGER ? _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15)
                 : _mm512_setr_epi32(0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15);
  __m512i lines[GROUP];
  UNROLLED (i, GROUP, GROUP)
    lines[i] = _mm512_permutexvar_epi32(places, _mm512_loadu_si512(p + i * stride));
#if IS_INTEGER
  const __m512i pairs[] = {
      _mm512_unpacklo_epi8(lines[0], lines[1]), _mm512_unpacklo_epi8(lines[2], lines[3]),
      _mm512_unpackhi_epi8(lines[0], lines[1]), _mm512_unpackhi_epi8(lines[2], lines[3])};
#else
  const __m512i *pairs = lines;
#endif
  UNROLL
  for (int i = 0; i < GROUP; i += 2) {
    v[i] = (vec)_mm512_unpacklo_epi16(pairs[i], pairs[i + 1]);
    v[i + 1] = (vec)_mm512_unpackhi_epi16(pairs[i], pairs[i + 1]);
  }
}

INLINE vec vec_dot(vec a, bool a_is_signed, vec b, bool b_is_signed, vec c) {
  (void)a_is_signed, (void)b_is_signed;
#if IS_INTEGER
  return (vec)_mm512_dpbusd_epi32((__m512i)c, (__m512i)(a_is_signed ? b : a),
                                  (__m512i)(a_is_signed ? a : b));
#else
  return _mm512_dpbf16_ps(c, (__m512bh)a, (__m512bh)b);
#endif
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
