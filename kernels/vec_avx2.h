// The vector vocabulary (see word.h) for AVX2 with FMA.
#ifndef KERNELS_VEC_AVX2_H
#define KERNELS_VEC_AVX2_H

#include <immintrin.h>

#include "kernels/word.h"

#define OP(name) BY_REAL(_mm256_##name##_ps, _mm256_##name##_pd)

typedef BY_REAL(__m256, __m256d) vec;
enum { LANES = sizeof(vec) / sizeof(word) };

typedef struct {
  __m256i mask;
  int64_t places;  // of 32 bits
} vec_edge;

INLINE vec vec_load(const void *p) { return OP(loadu)(p); }
INLINE void vec_store(void *p, vec v) { OP(storeu)(p, v); }
INLINE vec vec_broadcast(real x) { return OP(set1)(x); }

INLINE vec_edge vec_edge_of(int64_t lanes) {
  static const int32_t window[16] = {-1, -1, -1, -1, -1, -1, -1, -1};
  const int64_t places = lanes * PLACES_A_LANE;
  return (vec_edge){_mm256_loadu_si256((const __m256i *)(window + 8 - places)), places};
}

// An `or` leaves the multiply ports free, which a blend does not.
INLINE vec vec_load_edge(const void *p, vec_edge edge, real pad) {
  const vec loaded = OP(maskload)(p, edge.mask);
  return pad == 0 ? loaded : OP(or)(loaded, OP(andnot)((vec)edge.mask, vec_broadcast(pad)));
}

// In pieces, because a masked store takes about 20 cycles on Zen 1 to 3.
INLINE void vec_store_edge(void *p, vec v, vec_edge edge) {
  if (edge.places == 8) {
    vec_store(p, v);
    return;
  }
  float *out = (float *)p;
  __m128 rest = _mm256_castps256_ps128((__m256)v);
  if (edge.places & 4) {
    _mm_storeu_ps(out, rest);
    if (edge.places == 4) return;
    rest = _mm256_extractf128_ps((__m256)v, 1);
    out += 4;
  }
  if (edge.places & 2) _mm_storeu_si64(out, (__m128i)rest);
  if (LANES == 8 && (edge.places & 1)) {
    _mm_store_ss(out + (edge.places & 2), edge.places & 2 ? _mm_movehl_ps(rest, rest) : rest);
  }
}

// Known once for a whole tile, this spares each store some of its choices.
INLINE bool vec_edge_is_short(vec_edge edge) { return edge.places < 4; }
INLINE void vec_store_short_edge(void *p, vec v, vec_edge edge) { vec_store_edge(p, v, edge); }

typedef int32_t vec_places __attribute__((vector_size(sizeof(vec))));

INLINE vec vec_permute(vec v, vec_places places) {
  return (vec)_mm256_permutevar8x32_ps((__m256)v, (__m256i)places);
}

#if IS_COMPLEX
// 128 bits from each of two places.
INLINE vec join_pieces(const __m128 pieces[2]) {
  return (vec)_mm256_set_m128(pieces[1], pieces[0]);
}

#include "kernels/vec_x86.h"
#else
typedef BY_REAL(__m128, __m128d) half_vec;

INLINE half_vec load_half(const real *p, int64_t lanes) {
  return lanes == LANES / 2 ? BY_REAL(_mm_loadu_ps, _mm_loadu_pd)(p)
                            : BY_REAL(_mm_maskload_ps, _mm_maskload_pd)(
                                  p, _mm256_castsi256_si128(vec_edge_of(lanes).mask));
}

INLINE vec join_halves(half_vec low, half_vec high) {
  return BY_REAL(_mm256_set_m128, _mm256_set_m128d)(high, low);
}

#include "kernels/vec_x86.h"

INLINE void vec_load_transposed(struct lines lines, int64_t depth, vec v[TRANSPOSE_DEPTH]) {
  load_transposed_pieces(&lines, depth, v);
}

INLINE vec add_pairs(vec a, vec b) {
  return IS_INTEGER ? (vec)_mm256_hadd_epi32((__m256i)a, (__m256i)b) : OP(hadd)(a, b);
}

INLINE void vec_sum4(const vec v[4], quad *sums) {
  const vec low = add_pairs(v[0], v[1]);
  const vec high = add_pairs(v[2], v[3]);
#if BY_REAL(1, 0)
  const vec all = add_pairs(low, high);
  *sums = (quad)PLUS(_mm256_castps256_ps128(all), _mm256_extractf128_ps(all, 1));
#else
  *sums = _mm256_blend_pd(low, high, 0xc) + _mm256_permute2f128_pd(low, high, 0x21);
#endif
}
#endif

#endif
