// The vector vocabulary (see word.h) in the compiler's generic vectors, VECTOR_BYTES wide.
#ifndef KERNELS_VEC_PORTABLE_H
#define KERNELS_VEC_PORTABLE_H

#include "kernels/word.h"

typedef real vec __attribute__((vector_size(VECTOR_BYTES)));
typedef real unaligned_vec
    __attribute__((vector_size(VECTOR_BYTES),
                   aligned(sizeof(element) < sizeof(real) ? 1 : sizeof(real)), may_alias));
enum { LANES = VECTOR_BYTES / sizeof(word), TRANSPOSE_DEPTH = 16 / sizeof(word) };

INLINE vec vec_load(const void *p) { return *(const unaligned_vec *)p; }
INLINE void vec_store(void *p, vec v) { *(unaligned_vec *)p = v; }
INLINE vec vec_fma(vec a, vec b, vec c) { return a * b + c; }
INLINE vec vec_held(vec v) { return v; }
INLINE vec vec_fma_in_order(vec a, vec b, vec c) { return vec_fma(a, b, c); }

INLINE vec vec_broadcast(real x) { return x - (vec){0}; }  // adding would turn -0 into 0

#include "kernels/vec_lanewise.h"

INLINE void vec_load_transposed(struct lines lines, int64_t depth, vec v[TRANSPOSE_DEPTH]) {
  transpose_lanewise(lines, depth, v);
}

#if !IS_COMPLEX
INLINE void vec_sum4(const vec v[4], quad *sums) {
  typedef real reals __attribute__((vector_size(sizeof(quad))));
  quad total = {0};
  UNROLL
  for (int lane = 0; lane < LANES; lane++) {
    total += (quad)(reals){v[0][lane], v[1][lane], v[2][lane], v[3][lane]};
  }
  *sums = total;
}
#endif

#endif
