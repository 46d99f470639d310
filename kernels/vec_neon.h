// The vector vocabulary (see word.h) for AArch64 NEON.
#ifndef KERNELS_VEC_NEON_H
#define KERNELS_VEC_NEON_H

#include <arm_neon.h>

#include "kernels/word.h"

#define OP(name) BY_REAL(name##_f32, name##_f64)

typedef BY_REAL(float32x4_t, float64x2_t) vec;
enum { LANES = sizeof(vec) / sizeof(word), TRANSPOSE_DEPTH = LANES };

INLINE vec vec_load(const void *p) { return OP(vld1q)(p); }
INLINE void vec_store(void *p, vec v) { OP(vst1q)(p, v); }
INLINE vec vec_broadcast(real x) { return OP(vdupq_n)(x); }
INLINE vec vec_fma(vec a, vec b, vec c) { return OP(vfmaq)(c, a, b); }
INLINE vec vec_held(vec v) { return v; }
INLINE vec vec_fma_in_order(vec a, vec b, vec c) { return vec_fma(a, b, c); }

#include "kernels/vec_lanewise.h"

#if IS_COMPLEX
INLINE void vec_load_transposed(struct lines lines, int64_t depth, vec v[TRANSPOSE_DEPTH]) {
  transpose_lanewise(lines, depth, v);
}
#else
INLINE void vec_load_transposed(struct lines lines, int64_t depth, vec v[TRANSPOSE_DEPTH]) {
  vec row[LANES];
  UNROLL
  for (int lane = 0; lane < LANES; lane++) {
    const real *line = take_line(&lines);
    row[lane] = depth == LANES ? vec_load(line) : vec_load_edge(line, depth, 0);
  }
#if BY_REAL(1, 0)
  const float32x4x2_t even = vzipq_f32(row[0], row[2]);
  const float32x4x2_t odd = vzipq_f32(row[1], row[3]);
  v[0] = vzip1q_f32(even.val[0], odd.val[0]);
  v[1] = vzip2q_f32(even.val[0], odd.val[0]);
  v[2] = vzip1q_f32(even.val[1], odd.val[1]);
  v[3] = vzip2q_f32(even.val[1], odd.val[1]);
#else
  v[0] = vzip1q_f64(row[0], row[1]);
  v[1] = vzip2q_f64(row[0], row[1]);
#endif
}

INLINE vec add_pairs(vec a, vec b) {
  return IS_INTEGER ? (vec)vpaddq_u32((uint32x4_t)a, (uint32x4_t)b) : OP(vpaddq)(a, b);
}

INLINE void vec_sum4(const vec v[4], quad *sums) {
  const vec low = add_pairs(v[0], v[1]);
  const vec high = add_pairs(v[2], v[3]);
#if BY_REAL(1, 0)
  *sums = (quad)add_pairs(low, high);
#else
  *sums = (quad){low[0], low[1], high[0], high[1]};
#endif
}
#endif

#endif
