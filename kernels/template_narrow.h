// From narrow elements to the words that tiles take. Part of template.h.
#ifndef KERNELS_TEMPLATE_NARROW_H
#define KERNELS_TEMPLATE_NARROW_H

#include "kernels/template_tile.h"

#if IS_INTEGER
#include "kernels/template_zero_points.h"
#endif

typedef void multiplier(const struct product *product);

// The lhs is packed. An rhs in place is whole words along the depth.
INLINE void multiply_words(multiplier *tiles, const struct product *product) {
  if (GROUP == 1) {
    tiles(product);
    return;
  }
  struct product words = *product;
  words.depth = steps_of(product->depth);
  if (!words.rhs.tile_stride) words.rhs.outer_stride /= GROUP;
  tiles(&words);
}

INLINE void multiply_narrow(multiplier *plainly, const struct product *product, enum side in_place,
                            int64_t lhs_width, int64_t rhs_width) {
#if IS_INTEGER
  multiply_with_zero_points(plainly, product, in_place, lhs_width, rhs_width);
#else
  (void)in_place, (void)lhs_width, (void)rhs_width;
  plainly(product);
#endif
}

static void multiply_narrow_dot(const struct product *product) {
  multiply_narrow(multiply_dot, product, LHS, 1, 1);
}

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are pasted into names
#define DEFINE_NARROW(vectors, cols, unused)                                                  \
  static void multiply_words_##vectors##x##cols(const struct product *product) {              \
    multiply_words(TILES_OF(vectors, cols), product);                                         \
  }                                                                                           \
  static void multiply_narrow_##vectors##x##cols(const struct product *product) {             \
    multiply_narrow(multiply_words_##vectors##x##cols, product, RHS, (int64_t)vectors *LANES, \
                    cols);                                                                    \
  }
// NOLINTEND(bugprone-macro-parentheses)

EVERY_TILE(DEFINE_NARROW, )

#endif
