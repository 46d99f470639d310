// The element type of a translation unit, chosen by KERNELS_FOR_ID, and what every vocabulary
// shares.
//
// A vocabulary header defines `vec` (which takes + and *), LANES, TRANSPOSE_DEPTH, `vec_edge`,
// `vec_places` (a vector of int32_t) and:
//   vec_load, vec_store, vec_broadcast, vec_fma
//   vec_fma_in_order(a, b, c)    vec_fma, which the compiler should not move
//   vec_held(v)                  v, which the compiler should keep in a register
//   vec_edge_of(n)               selects the first n lanes, 1 <= n <= LANES
//   vec_load_edge(p, edge, pad)  touches only those lanes; the others come from the scalar `pad`
//   vec_store_edge(p, v, edge)   touches only those lanes
//   vec_store_short_edge         the same but quicker, where vec_edge_is_short(edge)
//   vec_load_transposed(lines, depth, v)  v[d][lane] = line `lane` at d, touching only the first
//                                `depth` <= TRANSPOSE_DEPTH elements of each; the other v are 0,
//                                and lanes past the last line repeat some line
//   vec_permute(v, places)       takes each 32-bit word from its place in v; a lane's stay together
//   vec_sum4(v, sums)            the lane sums of four vectors, each added in the same order
#ifndef KERNELS_REAL_H
#define KERNELS_REAL_H

#include <stdbool.h>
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

enum { CACHE_LINE_BYTES = 64, WORDS_A_LANE = sizeof(real) / sizeof(int32_t) };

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

// Hides the stride from the compiler, which would work out and spill every address beforehand.
INLINE real *step_on(const real *p, int64_t stride) {
  p += stride;
  __asm__ volatile("" : "+r"(p));
  return (real *)p;
}

// Lines of a matrix, to be taken in order. Past the last, that one is repeated.
struct lines {
  const real *next;
  int64_t stride, count;
};

INLINE const real *take_line(struct lines *lines) {
  const real *line = lines->next;
  lines->next = step_on(line, --lines->count > 0 ? lines->stride : 0);
  return line;
}

#endif
