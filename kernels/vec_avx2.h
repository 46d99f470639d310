// The vector vocabulary (see real.h) for AVX2 with FMA.
#ifndef KERNELS_VEC_AVX2_H
#define KERNELS_VEC_AVX2_H

#include <immintrin.h>

#include "kernels/real.h"

#define OP(name) BY_TYPE(_mm256_##name##_ps, _mm256_##name##_pd)

typedef BY_TYPE(__m256, __m256d) vec;
enum { LANES = sizeof(vec) / sizeof(real) };

typedef struct {
  __m256i mask;
  int64_t words;  // of 32 bits
} vec_edge;

INLINE vec vec_load(const real *p) { return OP(loadu)(p); }
INLINE void vec_store(real *p, vec v) { OP(storeu)(p, v); }
INLINE vec vec_broadcast(real x) { return OP(set1)(x); }

INLINE vec_edge vec_edge_of(int64_t lanes) {
  static const int32_t window[16] = {-1, -1, -1, -1, -1, -1, -1, -1};
  const int64_t words = lanes * (8 / LANES);
  return (vec_edge){_mm256_loadu_si256((const __m256i *)(window + 8 - words)), words};
}

// An `or` leaves the multiply ports free, which a blend does not.
INLINE vec vec_load_edge(const real *p, vec_edge edge, real pad) {
  const vec loaded = OP(maskload)(p, edge.mask);
  return pad == 0 ? loaded : OP(or)(loaded, OP(andnot)((vec)edge.mask, vec_broadcast(pad)));
}

// In pieces, because a masked store takes about 20 cycles on Zen 1 to 3.
INLINE void vec_store_edge(real *p, vec v, vec_edge edge) {
  if (edge.words == 8) {
    vec_store(p, v);
    return;
  }
  float *out = (float *)p;
  __m128 rest = _mm256_castps256_ps128((__m256)v);
  if (edge.words & 4) {
    _mm_storeu_ps(out, rest);
    if (edge.words == 4) return;
    rest = _mm256_extractf128_ps((__m256)v, 1);
    out += 4;
  }
  if (edge.words & 2) _mm_storeu_si64(out, (__m128i)rest);
  if (LANES == 8 && (edge.words & 1)) {
    _mm_store_ss(out + (edge.words & 2), edge.words & 2 ? _mm_movehl_ps(rest, rest) : rest);
  }
}

// Known once for a whole tile, this spares each store some of its choices.
INLINE bool vec_edge_is_short(vec_edge edge) { return edge.words < 4; }
INLINE void vec_store_short_edge(real *p, vec v, vec_edge edge) { vec_store_edge(p, v, edge); }

typedef int32_t vec_places __attribute__((vector_size(sizeof(vec))));

INLINE vec vec_permute(vec v, vec_places places) {
  return (vec)_mm256_permutevar8x32_ps((__m256)v, (__m256i)places);
}

typedef BY_TYPE(__m128, __m128d) half_vec;

INLINE half_vec load_half(const real *p, int64_t lanes) {
  return lanes == LANES / 2 ? BY_TYPE(_mm_loadu_ps, _mm_loadu_pd)(p)
                            : BY_TYPE(_mm_maskload_ps, _mm_maskload_pd)(
                                  p, _mm256_castsi256_si128(vec_edge_of(lanes).mask));
}

INLINE vec join_halves(half_vec low, half_vec high) {
  return BY_TYPE(_mm256_set_m128, _mm256_set_m128d)(high, low);
}

#include "kernels/vec_x86.h"

INLINE void vec_load_transposed(struct lines lines, int64_t depth, vec v[TRANSPOSE_DEPTH]) {
  load_transposed_pieces(&lines, depth, v);
}

INLINE void vec_sum4(const vec v[4], quad *sums) {
  const vec low = OP(hadd)(v[0], v[1]);
  const vec high = OP(hadd)(v[2], v[3]);
#ifdef KERNELS_FOR_F32
  const vec all = _mm256_hadd_ps(low, high);
  *sums = _mm256_castps256_ps128(all) + _mm256_extractf128_ps(all, 1);
#else
  *sums = _mm256_blend_pd(low, high, 0xc) + _mm256_permute2f128_pd(low, high, 0x21);
#endif
}

#endif
