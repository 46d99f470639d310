// Builds the list KERNELS from a vocabulary and what the including file defines:
//   USUAL_TILE(X, ...), OTHER_TILES(X, ...)  X(vectors, cols, ...) for each outer-product tile
//   DOT_COLS, SLAB_DEPTH, ISA_NAME
#ifndef KERNELS_TEMPLATE_H
#define KERNELS_TEMPLATE_H

#include "kernels/kernels.h"

#define FIRST(first, ...) first
#define SECOND(first, second, ...) second
#define EVERY_TILE(X, ...) USUAL_TILE(X, __VA_ARGS__) OTHER_TILES(X, __VA_ARGS__)

enum {
  USUAL_VECTORS = USUAL_TILE(FIRST, ),
  USUAL_COLS = USUAL_TILE(SECOND, ),
  USUAL_ROWS = USUAL_VECTORS * LANES,
  LINE_ELEMENTS = CACHE_LINE_BYTES / sizeof(real),
};

_Static_assert(sizeof(vec) <= KERNELS_VECTOR_BYTES, "a packed tile has room to spill");
_Static_assert(sizeof(real) * USUAL_ROWS * ((KERNELS_FEW_ROWS + USUAL_ROWS - 1) / USUAL_ROWS) <=
                   KERNELS_FEW_ROWS_STEP_BYTES,
               "few rows fit a buffer on the stack");

// UP_TO(n, F, x) is F(x, 1) ... F(x, n): it instantiates a template for every edge width.
#define UP_TO_2(F, x) F(x, 1) F(x, 2)
#define UP_TO_3(F, x) UP_TO_2(F, x) F(x, 3)
#define UP_TO_4(F, x) UP_TO_3(F, x) F(x, 4)
#define UP_TO_6(F, x) UP_TO_4(F, x) F(x, 5) F(x, 6)
#define UP_TO_8(F, x) UP_TO_6(F, x) F(x, 7) F(x, 8)
#define UP_TO_12(F, x) UP_TO_8(F, x) F(x, 9) F(x, 10) F(x, 11) F(x, 12)
#define UP_TO_EXPANDED(n, F, x) UP_TO_##n(F, x)
#define UP_TO(n, F, x) UP_TO_EXPANDED(n, F, x)

#include "kernels/template_chains.h"
#include "kernels/template_dot.h"
#include "kernels/template_fold.h"
#include "kernels/template_loops.h"
#include "kernels/template_pack.h"
#include "kernels/template_reduce.h"

static double saturate_fma(int64_t iterations) {
  enum { SUMS = USUAL_VECTORS * USUAL_COLS };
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

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are pasted into names
#define DEFINE_PACKS(vectors, cols, unused)                              \
  static void pack_lhs_##vectors##x##cols(const struct packing *packing, \
                                          struct operand *operand) {     \
    pack_strips(packing, operand, (int64_t)vectors *LANES);              \
  }                                                                      \
  static void pack_rhs_##vectors##x##cols(const struct packing *packing, \
                                          struct operand *operand) {     \
    pack_strips(packing, operand, cols);                                 \
  }

#define KERNEL(FAMILY, vectors, cols, ...)                             \
  {.family = FAMILY_##FAMILY,                                          \
   .tile = {vectors * LANES, cols},                                    \
   .depth_group = 1,                                                   \
   .strip_width = {vectors * LANES, cols},                             \
   .lanes = LANES,                                                     \
   .pack = {pack_lhs_##vectors##x##cols, pack_rhs_##vectors##x##cols}, \
   __VA_ARGS__},
#define OUTER_KERNEL(vectors, cols, unused)                             \
  KERNEL(OUTER, vectors, cols, .multiply = multiply_##vectors##x##cols, \
         .multiply_and_pack = multiply_and_pack_##vectors##x##cols)
#define CHAINS_KERNEL(vectors, cols, unused) \
  KERNEL(CHAINS, vectors, cols, .multiply = multiply_chains, .most_sums = MOST_CHAINED_SUMS)
#define FOLDED_KERNEL(vectors, cols, unused) \
  KERNEL(FOLDED, vectors, cols, .multiply = multiply_folded)
// NOLINTEND(bugprone-macro-parentheses)

#define DOT_KERNEL                   \
  {.family = FAMILY_DOT,             \
   .tile = {DOT_ROWS, DOT_COLS},     \
   .depth_group = LANES,             \
   .strip_width = {1, 1},            \
   .pack = {pack_lines, pack_lines}, \
   .multiply = multiply_dot},

EVERY_TILE(DEFINE_PACKS, )

static const struct kernel kernels[] = {USUAL_TILE(OUTER_KERNEL, ) DOT_KERNEL USUAL_TILE(
    CHAINS_KERNEL, ) USUAL_TILE(FOLDED_KERNEL, ) OTHER_TILES(OUTER_KERNEL, )};

const struct kernel_list KERNELS = {
    .isa = ISA_NAME,
    .type = TYPED(TYPE),
    .lanes = LANES,
    .slab_depth = SLAB_DEPTH,
    .kernels = kernels,
    .count = sizeof kernels / sizeof *kernels,
    .reduce = reduce,
    .saturate_fma = saturate_fma,
};

#endif
