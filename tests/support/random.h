// Seeded draws for property tests.
#ifndef TESTS_SUPPORT_RANDOM_H
#define TESTS_SUPPORT_RANDOM_H

#include <math.h>
#include <stdint.h>

#include "bench/support/random.h"

static inline int64_t draw_below(uint64_t *seed, int64_t limit) {
  return (int64_t)(random_next(seed) % (uint64_t)limit);
}

// Strictly between 0 and 1.
static inline double draw_unit(uint64_t *seed) {
  return ((double)(random_next(seed) >> 12) + 0.5) * 0x1p-52;
}

static inline double draw_normal(uint64_t *seed) {
  const double radius = sqrt(-2 * log(draw_unit(seed)));
  return radius * cos(2 * M_PI * draw_unit(seed));
}

// Log-uniform, from 1 to `largest`.
static inline int64_t draw_size(uint64_t *seed, int64_t largest) {
  return (int64_t)pow((double)largest + 1, draw_unit(seed));
}

#endif
