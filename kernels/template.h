// Builds a list of kernels from a vocabulary and what the including file defines:
//   ISA                                      its name
//   USUAL_TILE(X, ...), OTHER_TILES(X, ...)  X(vectors, cols, ...) for each outer-product tile
//   DOT_COLS, SLAB_DEPTH
#ifndef KERNELS_TEMPLATE_H
#define KERNELS_TEMPLATE_H

#include "kernels/arithmetic.h"
#include "kernels/kernels.h"

#define FIRST(first, ...) first
#define SECOND(first, second, ...) second
#define EVERY_TILE(X, ...) USUAL_TILE(X, __VA_ARGS__) OTHER_TILES(X, __VA_ARGS__)

enum {
  USUAL_VECTORS = USUAL_TILE(FIRST, ),
  USUAL_COLS = USUAL_TILE(SECOND, ),
  USUAL_ROWS = USUAL_VECTORS * LANES,
  LINE_WORDS = CACHE_LINE_BYTES / sizeof(word),
};

_Static_assert(sizeof(vec) <= KERNELS_VECTOR_BYTES, "a packed tile has room to spill");
_Static_assert(sizeof(real) * USUAL_ROWS * ((KERNELS_FEW_ROWS + USUAL_ROWS - 1) / USUAL_ROWS) <=
                   KERNELS_FEW_ROWS_STEP_BYTES,
               "few rows fit a buffer on the stack");

// UP_TO(n, F, x) is F(x, 1) ... F(x, n): it instantiates a template for every edge width.
#define UP_TO_1(F, x) F(x, 1)
#define UP_TO_2(F, x) F(x, 1) F(x, 2)
#define UP_TO_3(F, x) UP_TO_2(F, x) F(x, 3)
#define UP_TO_4(F, x) UP_TO_3(F, x) F(x, 4)
#define UP_TO_6(F, x) UP_TO_4(F, x) F(x, 5) F(x, 6)
#define UP_TO_8(F, x) UP_TO_6(F, x) F(x, 7) F(x, 8)
#define UP_TO_12(F, x) UP_TO_8(F, x) F(x, 9) F(x, 10) F(x, 11) F(x, 12)
#define UP_TO_EXPANDED(n, F, x) UP_TO_##n(F, x)
#define UP_TO(n, F, x) UP_TO_EXPANDED(n, F, x)

// Widened words are multiplied by the tiles of one type for all.
#if !WIDENS || defined(KERNELS_FOR_I8)
#define TILES_TYPE KERNELS_TYPE
#define HAS_TILES
#elif IS_INTEGER
#define TILES_TYPE I8
#else
#define TILES_TYPE F32
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are pasted into names
#define TILES_OF(vectors, cols) JOIN(JOIN(tiles_##vectors##x##cols, ISA), TILES_TYPE)
#define DECLARE_TILES(vectors, cols, unused) \
  void TILES_OF(vectors, cols)(const struct product *product);
// NOLINTEND(bugprone-macro-parentheses)

EVERY_TILE(DECLARE_TILES, )

#include "kernels/template_dot.h"
#include "kernels/template_pack.h"
#include "kernels/template_reduce.h"

#ifdef HAS_TILES
#include "kernels/template_loops.h"
#endif

#if IS_NARROW
#include "kernels/template_narrow.h"
#else
#include "kernels/template_batch.h"
#include "kernels/template_chains.h"
#endif

#if IS_REAL
#include "kernels/template_fold.h"
#include "kernels/template_triangle.h"
#endif

static double saturate_fma(int64_t iterations) {
  enum { SUMS = USUAL_VECTORS * USUAL_COLS * PARTS };
  volatile real opaque = (real)0.5;
  const vec factor = vec_broadcast(opaque);
  peak_sums sum[SUMS];
  UNROLL
  for (int i = 0; i < SUMS; i++) sum[i] = (peak_sums)vec_broadcast(opaque);
  for (int64_t step = 0; step < iterations; step++) {
    UNROLL
    for (int i = 0; i < SUMS; i++) sum[i] = peak_step(sum[i], factor);
  }
  UNROLL
  for (int i = 0; i < SUMS; i++) opaque = (real)sum[i][0];
  return 2.0 * SUMS * STEP_ELEMENTS * PARTS * (double)iterations;
}

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are pasted into names
#define DEFINE_PACKS(vectors, cols, unused)                              \
  static void pack_lhs_##vectors##x##cols(const struct packing *packing, \
                                          struct operand *operand) {     \
    pack_strips(LHS, packing, operand, (int64_t)vectors *LANES);         \
  }                                                                      \
  static void pack_rhs_##vectors##x##cols(const struct packing *packing, \
                                          struct operand *operand) {     \
    pack_strips(RHS, packing, operand, cols);                            \
  }

#define KERNEL(vectors, cols, FAMILY, ...)                             \
  {.family = FAMILY_##FAMILY,                                          \
   .tile = {vectors * LANES, cols},                                    \
   .depth_group = 1,                                                   \
   .strip_width = {vectors * LANES, cols},                             \
   .lanes = LANES,                                                     \
   .pack = {pack_lhs_##vectors##x##cols, pack_rhs_##vectors##x##cols}, \
   __VA_ARGS__},
#if IS_NARROW
#define OUTER_KERNEL(vectors, cols, unused) \
  KERNEL(vectors, cols, OUTER, .multiply = multiply_narrow_##vectors##x##cols)
#else
#define OUTER_KERNEL(vectors, cols, unused)                         \
  KERNEL(vectors, cols, OUTER, .multiply = TILES_OF(vectors, cols), \
         .multiply_and_pack = multiply_and_pack_##vectors##x##cols)
#endif
// NOLINTEND(bugprone-macro-parentheses)

#if IS_REAL
#define IF_REAL(function) function
#else
#define IF_REAL(function) 0
#endif

#if IS_NARROW
#define UNLESS_NARROW(value, otherwise) otherwise
#else
#define UNLESS_NARROW(value, otherwise) value
#endif

EVERY_TILE(DEFINE_PACKS, )

// clang-format off
static const struct kernel kernels[] = {
    USUAL_TILE(OUTER_KERNEL, )
    {.family = FAMILY_DOT,
     .tile = {DOT_ROWS, DOT_COLS},
     .depth_group = LANES,
     .strip_width = {1, 1},
     .pack = {pack_lines, pack_lines},
     .multiply = UNLESS_NARROW(multiply_dot, multiply_narrow_dot)},
    USUAL_TILE(KERNEL, CHAINS, .multiply = UNLESS_NARROW(multiply_chains, NULL),
               .most_sums = UNLESS_NARROW(MOST_CHAINED_SUMS, 0))
    USUAL_TILE(KERNEL, FOLDED, .multiply = IF_REAL(multiply_folded))
    USUAL_TILE(KERNEL, BATCH, .multiply = UNLESS_NARROW(multiply_batch, NULL))
    OTHER_TILES(OUTER_KERNEL, )};
// clang-format on

#if defined(KERNELS_FOR_I8U8)
#define MIRRORED_TYPE U8I8
#elif defined(KERNELS_FOR_U8I8)
#define MIRRORED_TYPE I8U8
#else
#define MIRRORED_TYPE KERNELS_TYPE
#endif

#define LIST_OF(type) JOIN(JOIN(kernels, ISA), type)
#define QUOTED(name) #name
#define NAME_OF(isa) QUOTED(isa)

extern const struct kernel_list LIST_OF(MIRRORED_TYPE);

const struct kernel_list LIST_OF(KERNELS_TYPE) = {
    .isa = NAME_OF(ISA),
    .type = TYPED(TYPE),
    .lanes = LANES,
    .slab_depth = SLAB_DEPTH,
    .word_bytes = sizeof(word),
    .element_bytes = sizeof(element),
    .group = GROUP,
    .widens = WIDENS,
    .step_cost = IS_INTEGER && WIDENS ? 1.3 : PARTS,
    .broadcast_cost = FLIPS ? 2 : PARTS,
    .mirrored = &LIST_OF(MIRRORED_TYPE),
    .kernels = kernels,
    .count = sizeof kernels / sizeof *kernels,
    .reduce = reduce,
    .multiply_triangle = IF_REAL(multiply_triangle),
    .saturate_fma = saturate_fma,
};

#endif
