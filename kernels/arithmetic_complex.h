// Complex words (see arithmetic.h). The four real products are summed apart, and meet only at the
// end, where conjugation is a change of signs.
#ifndef KERNELS_ARITHMETIC_COMPLEX_H
#define KERNELS_ARITHMETIC_COMPLEX_H

// The rhs's real and imaginary parts, or the sums of the lhs times each.
typedef struct {
  vec real, imaginary;
} sums, factors;

INLINE sums sums_zero(void) { return (sums){vec_broadcast(0), vec_broadcast(0)}; }
INLINE sums sums_plus(sums a, sums b) { return (sums){a.real + b.real, a.imaginary + b.imaginary}; }
INLINE factors factors_of(vec v) { return (factors){vec_pick(v, 0, 0), vec_pick(v, 1, 1)}; }

INLINE factors factors_at(const word *p) {
  return (factors){vec_broadcast(((const real *)p)[0]), vec_broadcast(((const real *)p)[1])};
}

INLINE sums tile_step_sums(sums sum, vec column, factors factor) {
  return (sums){vec_fma(column, factor.real, sum.real),
                vec_fma(column, factor.imaginary, sum.imaginary)};
}

INLINE sums dot_step_sums(sums sum, vec row, factors factor) {
  return (sums){vec_fma_in_order(row, factor.real, sum.real),
                vec_fma_in_order(row, factor.imaginary, sum.imaginary)};
}

// Changes the sign of each word's real part if bit 0 is set, and of its imaginary part if bit 1 is.
INLINE vec vec_negated(vec v, int parts) {
#define EIGHT(...)                                                                             \
  {                                                                                            \
    __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, \
        __VA_ARGS__                                                                            \
  }
  static const _Alignas(CACHE_LINE_BYTES) real signs[4][16] = {
      EIGHT(0.0F, 0.0F), EIGHT(-0.0F, 0.0F), EIGHT(0.0F, -0.0F), EIGHT(-0.0F, -0.0F)};
#undef EIGHT
  return (vec)((vec_places)v ^ (vec_places)vec_load(signs[parts]));
}

INLINE vec sums_total(sums sum, const struct product *product) {
  const bool *conjugated = product->refinements.conjugated;
  return vec_negated(sum.real, 2 * conjugated[LHS]) +
         vec_negated(vec_pick(sum.imaginary, 1, 0),
                     (conjugated[LHS] == conjugated[RHS]) + 2 * conjugated[RHS]);
}

INLINE vec vec_times(vec v, struct scalar scalar) {
  return v * vec_broadcast((real)scalar.real) +
         vec_pick(v, 1, 0) * vec_negated(vec_broadcast((real)scalar.imaginary), 1);
}

INLINE word word_times(word w, struct scalar scalar) {
  const real imaginary = (real)scalar.imaginary;
  return w * (real)scalar.real + (word){w[1], w[0]} * (word){-imaginary, imaginary};
}

// Adds halves, and then halves of those.
INLINE word sum_of_lanes(vec v) {
  union {
    vec whole;
    word lanes[LANES];
  } words = {v};
  UNROLL
  for (int64_t half = LANES / 2; half > 0; half /= 2) {
    UNROLLED (lane, half, LANES / 2) words.lanes[lane] += words.lanes[lane + half];
  }
  return words.lanes[0];
}

#endif
