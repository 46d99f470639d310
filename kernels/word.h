// The types of a translation unit, chosen by KERNELS_TYPE and KERNELS_FOR_ID, and what every
// vocabulary shares. An `element` is one of the caller's operands, a `word` one lane of a vector,
// and a `real` what the instruction set moves words as.
//
// A vocabulary header defines `vec` (which takes + and * on reals), LANES, TRANSPOSE_DEPTH,
// `vec_edge`, `vec_places` (a vector of int32_t) and:
//   vec_load, vec_store, vec_broadcast, vec_fma
//   vec_fma_in_order(a, b, c)    vec_fma, which the compiler should not move
//   vec_held(v)                  v, which the compiler should keep in a register
//   vec_edge_of(n)               selects the first n lanes, 1 <= n <= LANES
//   vec_load_edge(p, edge, pad)  touches only those lanes; the others come from the real `pad`
//   vec_store_edge(p, v, edge)   touches only those lanes
//   vec_store_short_edge         the same but quicker, where vec_edge_is_short(edge)
//   vec_load_transposed(lines, depth, v)  v[d][lane] = line `lane` at d, touching only the first
//                                `depth` <= TRANSPOSE_DEPTH words of each; the other v are 0,
//                                and lanes past the last line repeat some line
//   vec_permute(v, places)       takes each 32 bits from their place in v; a lane's stay together
//   vec_sum4(v, sums)            the lane sums of four vectors, each added in the same order
//   vec_pick(v, first, second)   in place of vec_sum4, for complex words: each lane's two parts
//                                from those of its own, 0 or 1
//
// For narrow elements, a second header defines GROUP, WIDENS and:
//   vec_load_words(p, is_signed)     LANES x GROUP elements, as words
//   vec_load_extended(p, is_signed)  LANES elements, each in the low bits of a word, if GROUP > 1
//   vec_dot(a, a_is_signed, b, b_is_signed, c)  if HAS_DOT, in place of vec_fma: c + each
//                                word's sum of products, for the signs that DOT_TAKES
//   vec_load_interleaved(p, stride, v)  if HAS_INTERLEAVING: v[GROUP] from a vector of each of
//                                GROUP lines, which is quicker than extending them
//   copy_padded(buffer, p, bytes)    fills a vector's room with so many bytes, and then zeros
#ifndef KERNELS_WORD_H
#define KERNELS_WORD_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "call/sizes.h"

#define JOINED(a, b) a##_##b
#define JOIN(a, b) JOINED(a, b)
#define TYPED(name) JOIN(name, KERNELS_TYPE)

#if defined(KERNELS_FOR_F64) || defined(KERNELS_FOR_CF64)
typedef double real;
#define BY_REAL(f32, f64) f64
#else
typedef float real;
#define BY_REAL(f32, f64) f32
#endif

#if defined(KERNELS_FOR_CF32) || defined(KERNELS_FOR_CF64)
#define IS_COMPLEX 1
#define IS_NARROW 0
#define IS_INTEGER 0
typedef real word __attribute__((vector_size(2 * sizeof(real)), aligned(sizeof(real)), may_alias));
typedef word element;
#elif defined(KERNELS_FOR_F32) || defined(KERNELS_FOR_F64)
#define IS_COMPLEX 0
#define IS_NARROW 0
#define IS_INTEGER 0
typedef real word, element, quad_part;
#elif defined(KERNELS_FOR_BF16) || defined(KERNELS_FOR_F16)
#define IS_COMPLEX 0
#define IS_NARROW 1
#define IS_INTEGER 0
typedef float word __attribute__((aligned(2), may_alias)), quad_part;
typedef uint16_t element;
#else
#define IS_COMPLEX 0
#define IS_NARROW 1
#define IS_INTEGER 1
// Sums wrap, and so come out right even where a step on the way is out of range.
typedef uint32_t word __attribute__((aligned(1), may_alias)), quad_part;
typedef uint8_t element;
#endif

#define IS_REAL (!IS_COMPLEX && !IS_NARROW)

enum {
  PARTS = 1 + IS_COMPLEX,  // reals in a word
  PLACES_A_LANE = sizeof(word) / sizeof(int32_t),
};

#if !IS_COMPLEX
typedef quad_part quad
    __attribute__((vector_size(4 * sizeof(word)), aligned(sizeof(real)), may_alias));
#endif

// Adds two vectors of any one size, word by word.
#if IS_INTEGER
#define AS_INTEGERS(v) ((uint32_t __attribute__((vector_size(sizeof(v)))))(v))
#define PLUS(a, b) ((__typeof__(a))(AS_INTEGERS(a) + AS_INTEGERS(b)))
#else
#define PLUS(a, b) ((a) + (b))
#endif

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
INLINE int64_t at_least(int64_t value, int64_t limit) { return value > limit ? value : limit; }

// Hides the stride from the compiler, which would work out and spill every address beforehand.
INLINE word *step_on(const word *p, int64_t stride) {
  p += stride;
  __asm__ volatile("" : "+r"(p));
  return (word *)p;
}

// Lines of a matrix, to be taken in order. Past the last, that one is repeated.
struct lines {
  const word *next;
  int64_t stride, count;
};

INLINE const real *take_line(struct lines *lines) {
  const word *line = lines->next;
  lines->next = step_on(line, --lines->count > 0 ? lines->stride : 0);
  return (const real *)line;
}

#endif
