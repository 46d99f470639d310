// Builds the descriptor KERNELS from a vocabulary and the sizes that the including file defines.
// Limits: TILE_VECTORS is 2 or 4; TILE_COLS and DOT_COLS are at most 6.
#ifndef KERNELS_TEMPLATE_H
#define KERNELS_TEMPLATE_H

#include "kernels/kernels.h"

enum { TILE_ROWS = TILE_VECTORS * LANES, LINE_ELEMENTS = CACHE_LINE_BYTES / sizeof(real) };

_Static_assert(sizeof(vec) <= KERNELS_VECTOR_BYTES, "a packed tile has room to spill");
_Static_assert(sizeof(real) * TILE_ROWS * ((KERNELS_FEW_ROWS + TILE_ROWS - 1) / TILE_ROWS) <=
                   KERNELS_FEW_ROWS_STEP_BYTES,
               "few rows fit a buffer on the stack");

// Where prefetches aim. With vectors a cache line wide, L1 measured best (Zen 5). With narrower
// ones (Zen 3), it was L2 for dot products, and sparing L2 for a source that is copied once.
enum {
  DOT_LOCALITY = (int)LANES == LINE_ELEMENTS ? 3 : 2,
  COPY_LOCALITY = (int)LANES == LINE_ELEMENTS ? 3 : 0,
};

// UP_TO(n, F, x) is F(x, 1) ... F(x, n): it instantiates a template for every edge width.
#define UP_TO_2(F, x) F(x, 1) F(x, 2)
#define UP_TO_3(F, x) UP_TO_2(F, x) F(x, 3)
#define UP_TO_4(F, x) UP_TO_3(F, x) F(x, 4)
#define UP_TO_6(F, x) UP_TO_4(F, x) F(x, 5) F(x, 6)
#define UP_TO_8(F, x) UP_TO_6(F, x) F(x, 7) F(x, 8)
#define UP_TO_EXPANDED(n, F, x) UP_TO_##n(F, x)
#define UP_TO(n, F, x) UP_TO_EXPANDED(n, F, x)

// The width of the next strip. The last two share what is left, since a very narrow one has too
// few sums to hide the latency of a multiply-add.
INLINE int64_t strip_width(int64_t cols_left, int64_t widest) {
  if (cols_left <= widest) return cols_left;
  return cols_left < 2 * widest ? (cols_left + 1) / 2 : widest;
}

#include "kernels/template_dot.h"
#include "kernels/template_pack.h"
#include "kernels/template_reduce.h"
#include "kernels/template_tile.h"

static double saturate_fma(int64_t iterations) {
  enum { SUMS = TILE_VECTORS * TILE_COLS };
  volatile real opaque = (real)0.5;
  const vec factor = vec_broadcast(opaque);
  vec sum[SUMS];
  UNROLL
  for (int i = 0; i < SUMS; i++) sum[i] = vec_broadcast(opaque);
  for (int64_t step = 0; step < iterations; step++) {
    UNROLL
    for (int i = 0; i < SUMS; i++) sum[i] = vec_fma(sum[i], factor, factor);
  }
  UNROLL
  for (int i = 0; i < SUMS; i++) opaque = sum[i][0];
  return 2.0 * SUMS * LANES * (double)iterations;
}

const struct kernels KERNELS = {
    .isa = ISA_NAME,
    .element_bytes = sizeof(real),
    .lanes = LANES,
    .tile_rows = TILE_ROWS,
    .tile_cols = TILE_COLS,
    .dot_rows = DOT_ROWS,
    .dot_cols = DOT_COLS,
    .slab_depth = SLAB_DEPTH,
    .pack = pack,
    .multiply = multiply,
    .multiply_dot = multiply_dot,
    .reduce = reduce,
    .saturate_fma = saturate_fma,
};

#endif
