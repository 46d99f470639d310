// What the templates ask of a type, built on a vocabulary. This header and the two that it
// includes define:
//   `sums`     one vector's running sums, with sums_zero, sums_plus and sums_total(sums, product)
//   `factors`  the rhs as a step takes it: factors_at(word) in every lane, or factors_of(vector)
//   tile_step_sums(sums, column, factors), dot_step_sums(sums, row, factors)  a step in depth
//   load_along_depth(side, p, count)  `count` <= STEP_ELEMENTS elements as words, and then zeros
//   vec_times(v, scalar), word_times(word, scalar)
//   peak_step(peak_sums, v)           the instruction that sets the peak, which nothing can hoist
#ifndef KERNELS_ARITHMETIC_H
#define KERNELS_ARITHMETIC_H

#include "call/product.h"

#if !IS_NARROW
#define WIDENS 0
#define GROUP 1
#define FLIPS false
#endif

enum { STEP_ELEMENTS = LANES * GROUP };

struct scalar {
  double real, imaginary;
};

// Comparing scalars by their bits leaves the floating-point units to the tiles.
INLINE uint64_t bits_of(double scalar) {
  uint64_t bits;
  memcpy(&bits, &scalar, sizeof bits);
  if (!__builtin_constant_p(bits)) __asm__("" : "+r"(bits));
  return bits;
}

INLINE bool is_real(struct scalar scalar) {
  return !IS_COMPLEX || bits_of(scalar.imaginary) << 1 == 0;
}

INLINE bool is_zero(struct scalar scalar) {
  return bits_of(scalar.real) << 1 == 0 && is_real(scalar);
}

// Integers are only ever scaled by 0 or 1.
INLINE bool is_one(struct scalar scalar) {
  return IS_INTEGER || (bits_of(scalar.real) == bits_of(1) && is_real(scalar));
}

INLINE struct scalar alpha_of(const struct product *product) {
  return (struct scalar){product->alpha, IS_COMPLEX ? product->refinements.alpha_imaginary : 0};
}

INLINE struct scalar beta_of(const struct product *product) {
  return (struct scalar){product->beta, IS_COMPLEX ? product->refinements.beta_imaginary : 0};
}

#if IS_COMPLEX
#include "kernels/arithmetic_complex.h"
#else
// Sums that changed type on the way into a loop would be copied at every step by gcc 12.
#if IS_INTEGER
typedef vec_places sums;
#else
typedef vec sums;
#endif
typedef vec factors;

INLINE sums sums_zero(void) { return (sums){0}; }
INLINE sums sums_plus(sums a, sums b) { return PLUS(a, b); }
INLINE factors factors_of(vec v) { return v; }

INLINE vec sums_total(sums sum, const struct product *product) {
  (void)product;
  return (vec)sum;
}

INLINE vec vec_times(vec v, struct scalar scalar) {
  if (!IS_INTEGER) v *= vec_broadcast((real)scalar.real);
  return v;
}

INLINE word word_times(word w, struct scalar scalar) {
  return IS_INTEGER ? w : w * (word)scalar.real;
}
#endif

#if IS_NARROW
#include "kernels/arithmetic_narrow.h"
#else
INLINE vec load_along_depth(enum side side, const element *p, int64_t count) {
  (void)side;
  return count == LANES ? vec_load(p) : vec_load_edge(p, vec_edge_of(count), 0);
}
#endif

#ifndef HAS_DOT
typedef vec peak_sums;

INLINE vec peak_step(vec sum, vec v) { return vec_fma(sum, v, v); }

#if !IS_COMPLEX
INLINE factors factors_at(const word *p) { return vec_broadcast(*p); }

INLINE sums tile_step_sums(sums sum, vec column, factors factor) {
  return vec_fma(column, factor, sum);
}

INLINE sums dot_step_sums(sums sum, vec row, factors factor) {
  return WIDENS ? vec_fma(row, factor, sum) : vec_fma_in_order(row, factor, sum);
}
#endif
#endif

// alpha sum + beta *dst, rounded at each step. With beta = 0, dst is not read.
INLINE void store_word(word *dst, word sum, struct scalar alpha, struct scalar beta) {
  if (!IS_COMPLEX || !is_one(alpha)) sum = word_times(sum, alpha);
  if (!is_zero(beta)) sum += IS_COMPLEX && is_one(beta) ? *dst : word_times(*dst, beta);
  *dst = sum;
}

#endif
