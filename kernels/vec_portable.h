// The vector vocabulary (see real.h) in the compiler's generic vectors, VECTOR_BYTES wide.
#ifndef KERNELS_VEC_PORTABLE_H
#define KERNELS_VEC_PORTABLE_H

#include "kernels/real.h"

typedef real vec __attribute__((vector_size(VECTOR_BYTES)));
typedef real unaligned_vec
    __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(real)), may_alias));
enum { LANES = sizeof(vec) / sizeof(real), TRANSPOSE_DEPTH = 16 / sizeof(real) };

INLINE vec vec_load(const real *p) { return *(const unaligned_vec *)p; }
INLINE void vec_store(real *p, vec v) { *(unaligned_vec *)p = v; }
INLINE vec vec_fma(vec a, vec b, vec c) { return a * b + c; }
INLINE vec vec_held(vec v) { return v; }
INLINE vec vec_fma_in_order(vec a, vec b, vec c) { return vec_fma(a, b, c); }

INLINE vec vec_broadcast(real x) { return x - (vec){0}; }  // adding would turn -0 into 0

#include "kernels/vec_lanewise.h"

INLINE void vec_load_transposed(struct lines lines, int64_t depth, vec v[TRANSPOSE_DEPTH]) {
  const real *row[LANES];
  UNROLL
  for (int lane = 0; lane < LANES; lane++) row[lane] = take_line(&lines);
  UNROLL
  for (int d = 0; d < TRANSPOSE_DEPTH; d++) {
    vec column = {0};
    UNROLLED (lane, d < depth ? LANES : 0, LANES) column[lane] = row[lane][d];
    v[d] = column;
  }
}

INLINE void vec_sum4(const vec v[4], quad *sums) {
  quad total = {0};
  UNROLL
  for (int lane = 0; lane < LANES; lane++) {
    total += (quad){v[0][lane], v[1][lane], v[2][lane], v[3][lane]};
  }
  *sums = total;
}

#endif
