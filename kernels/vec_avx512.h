// The vector vocabulary (see word.h) for AVX-512 F, VL, DQ and BW.
#ifndef KERNELS_VEC_AVX512_H
#define KERNELS_VEC_AVX512_H

#include <immintrin.h>

#include "kernels/word.h"

#define OP(name) BY_REAL(_mm512_##name##_ps, _mm512_##name##_pd)

typedef BY_REAL(__m512, __m512d) vec;
typedef BY_REAL(__m256, __m256d) half_vec;
typedef BY_REAL(__mmask16, __mmask8) vec_edge;
enum { LANES = sizeof(vec) / sizeof(word) };

INLINE vec vec_load(const void *p) { return OP(loadu)(p); }
INLINE void vec_store(void *p, vec v) { OP(storeu)(p, v); }
INLINE vec vec_broadcast(real x) { return OP(set1)(x); }
INLINE void vec_store_edge(void *p, vec v, vec_edge edge) { OP(mask_storeu)(p, edge, v); }

INLINE vec_edge vec_edge_of(int64_t lanes) {
  vec_edge edge = (vec_edge)((1U << lanes * PARTS) - 1);
  __asm__("" : "+Yk"(edge));  // or gcc keeps it on the stack, and reloads it at every step
  return edge;
}

// Half a vector straddles cache lines half as often, and masked lanes count toward that.
INLINE bool vec_edge_is_short(vec_edge edge) { return edge < 1U << LANES * PARTS / 2; }

INLINE void vec_store_short_edge(void *p, vec v, vec_edge edge) {
  half_vec low = BY_REAL(_mm512_castps512_ps256, _mm512_castpd512_pd256)(v);
  __asm__("" : "+v"(low));  // or gcc extracts to memory, which faults on masked lanes too
  BY_REAL(_mm256_mask_storeu_ps, _mm256_mask_storeu_pd)(p, (__mmask8)edge, low);
}

INLINE vec vec_load_edge(const void *p, vec_edge edge, real pad) {
  return OP(mask_loadu)(vec_broadcast(pad), edge, p);
}

typedef int32_t vec_places __attribute__((vector_size(sizeof(vec))));

INLINE vec vec_permute(vec v, vec_places places) {
  return (vec)_mm512_permutexvar_ps((__m512i)places, (__m512)v);
}

#if IS_COMPLEX
// 128 bits from each of four places.
INLINE vec join_pieces(const __m128 pieces[4]) {
  const __m512 low = _mm512_insertf32x4(_mm512_castps128_ps512(pieces[0]), pieces[1], 1);
  return (vec)_mm512_insertf32x4(_mm512_insertf32x4(low, pieces[2], 2), pieces[3], 3);
}

#include "kernels/vec_x86.h"
#else
INLINE half_vec load_half(const real *p, int64_t lanes) {
  return lanes == LANES / 2 ? BY_REAL(_mm256_loadu_ps, _mm256_loadu_pd)(p)
                            : BY_REAL(_mm256_maskz_loadu_ps, _mm256_maskz_loadu_pd)(
                                  (__mmask8)((1U << lanes) - 1), p);
}

INLINE vec join_halves(half_vec low, half_vec high) {
  return BY_REAL(_mm512_insertf32x8(_mm512_castps256_ps512(low), high, 1),
                 _mm512_insertf64x4(_mm512_castpd256_pd512(low), high, 1));
}

#include "kernels/vec_x86.h"

INLINE void vec_load_transposed(struct lines lines, int64_t depth, vec v[TRANSPOSE_DEPTH]) {
  vec first[PIECE_LANES];
  vec second[PIECE_LANES];
  load_transposed_pieces(&lines, depth, first);
  if (lines.count > 0) {
    load_transposed_pieces(&lines, depth, second);
  } else {
    UNROLL
    for (int i = 0; i < PIECE_LANES; i++) second[i] = first[i];
  }
  UNROLL
  for (int i = 0; i < PIECE_LANES; i++) {
    v[i] = BY_REAL(_mm512_shuffle_f32x4, _mm512_shuffle_f64x2)(first[i], second[i], 0x88);
    v[PIECE_LANES + i] =
        BY_REAL(_mm512_shuffle_f32x4, _mm512_shuffle_f64x2)(first[i], second[i], 0xdd);
  }
}

// Without the instructions that add across lanes, which reach only half of the registers.
INLINE void vec_sum4(const vec v[4], quad *sums) {
  const vec ab = PLUS(OP(unpacklo)(v[0], v[1]), OP(unpackhi)(v[0], v[1]));
  const vec cd = PLUS(OP(unpacklo)(v[2], v[3]), OP(unpackhi)(v[2], v[3]));
#if BY_REAL(1, 0)
  const vec all = PLUS(_mm512_shuffle_ps(ab, cd, 0x44), _mm512_shuffle_ps(ab, cd, 0xee));
  const half_vec half = PLUS(_mm512_castps512_ps256(all), _mm512_extractf32x8_ps(all, 1));
  *sums = (quad)PLUS(_mm256_castps256_ps128(half), _mm256_extractf32x4_ps(half, 1));
#else
  const vec both = _mm512_shuffle_f64x2(ab, cd, 0x44) + _mm512_shuffle_f64x2(ab, cd, 0xee);
  const vec all = _mm512_shuffle_f64x2(both, both, 0xd8);
  *sums = _mm512_castpd512_pd256(all) + _mm512_extractf64x4_pd(all, 1);
#endif
}
#endif

#endif
