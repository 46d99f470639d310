// The element type of a translation unit, chosen by KERNELS_FOR_ID, and what every vocabulary
// shares.
//
// A vocabulary header defines `vec` (which takes + and *), LANES, `vec_edge` and:
//   vec_load, vec_store, vec_broadcast, vec_fma
//   vec_fma_in_order(a, b, c)    vec_fma, which the compiler should not move
//   vec_edge_of(n)               selects the first n lanes, 1 <= n <= LANES
//   vec_load_edge(p, edge, pad)  touches only those lanes; the others come from the scalar `pad`
//   vec_store_edge(p, v, edge)   touches only those lanes
//   vec_load_transposed(row, v)  v[d][lane] = row[lane][d], for d < TRANSPOSE_DEPTH
//   vec_sum4(v, sums)            the lane sums of four vectors, each added in the same order
#ifndef KERNELS_REAL_H
#define KERNELS_REAL_H

#include <stdint.h>

#ifdef KERNELS_FOR_F32
typedef float real;
#define TYPED(name) name##_F32
#define BY_TYPE(f32, f64) f32
#else
typedef double real;
#define TYPED(name) name##_F64
#define BY_TYPE(f32, f64) f64
#endif

// Shuffles are cheapest within 128 bits on every instruction set.
enum { TRANSPOSE_DEPTH = 16 / sizeof(real), CACHE_LINE_BYTES = 64 };

typedef real quad __attribute__((vector_size(4 * sizeof(real)), aligned(sizeof(real)), may_alias));

// Templates rely on inlining and unrolling to keep tiles in registers. Both make sanitizer builds
// ten times slower to compile, so those go without.
#if defined(KERNELS_ROLLED) || !defined(__OPTIMIZE__)
#define INLINE static inline
#define UNROLL
#elif defined(__clang__)
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 32")
#endif

// Counts from 0 to below `count`, which inlining makes a constant. The loop's own bound is `most`,
// because clang unrolls too late to keep a tile in registers unless it knows that beforehand.
// NOLINTBEGIN(bugprone-macro-parentheses): `i` is a name to declare
#define UNROLLED(i, count, most)       \
  UNROLL                               \
  for (int64_t i = 0; i < (most); i++) \
    if (i < (count))
// NOLINTEND(bugprone-macro-parentheses)

INLINE int64_t at_most(int64_t value, int64_t limit) { return value < limit ? value : limit; }

#endif
