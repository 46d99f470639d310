// One outer-product tile with too few sums to hide the latency of a multiply-add. Steps in depth
// take turns among several copies of its sums. Part of template.h.
#ifndef KERNELS_TEMPLATE_CHAINS_H
#define KERNELS_TEMPLATE_CHAINS_H

#include "kernels/template_tile.h"

// The copies take no more registers than the usual tile does.
enum { CHAINS = 4, MOST_CHAINED_SUMS = USUAL_VECTORS * USUAL_COLS / CHAINS };

INLINE void multiply_chained(struct tile_shape shape, const struct product *product) {
  const vec_edge edge = vec_edge_of(shape.ragged ? (product->rows - 1) % LANES + 1 : LANES);
  const int64_t lhs_stride = product->lhs.depth_stride;
  const int64_t rhs_stride = product->rhs.depth_stride;
  const int64_t rhs_col_stride = product->rhs.outer_stride;
  const word *lhs = product->lhs.data;
  const word *rhs = product->rhs.data;
  sums sum[CHAINS][MOST_COLS][MOST_VECTORS];
  UNROLL
  for (int chain = 0; chain < CHAINS; chain++) clear_tile(shape, sum[chain]);
  for (int64_t left = product->depth; left > 0; left -= CHAINS) {
    UNROLLED (chain, left, CHAINS) {
      multiply_step(shape, sum[chain], lhs, rhs, rhs_col_stride, edge, NULL);
      lhs = step_on(lhs, lhs_stride);
      rhs = step_on(rhs, rhs_stride);
    }
  }
  FOR_EACH_SUM (shape, c, v) {
    sum[0][c][v] =
        sums_plus(sums_plus(sum[0][c][v], sum[1][c][v]), sums_plus(sum[2][c][v], sum[3][c][v]));
  }
  store_tile(shape, sum[0], product, product->dst, product->dst_col_stride, edge);
}

#define DEFINE_ONE_CHAINED(name, vectors, cols, ragged, fetching)                       \
  static void name##_##vectors##x##cols(const struct product *product) {                \
    multiply_chained((struct tile_shape){vectors, cols, ragged, fetching, 0}, product); \
  }
#define LIST_ONE_CHAINED(name, vectors, cols, ragged, fetching)             \
  [(vectors)-1][(cols)-1][ragged] =                                         \
      (vectors) <= USUAL_VECTORS && (vectors) * (cols) <= MOST_CHAINED_SUMS \
          ? name##_##vectors##x##cols                                       \
          : NULL,
#define DEFINE_CHAINED(vectors, cols) \
  BOTH_EDGES(DEFINE_ONE_CHAINED, chained, vectors, cols, FETCH_NOTHING)
#define LIST_CHAINED(vectors, cols) \
  BOTH_EDGES(LIST_ONE_CHAINED, chained, vectors, cols, FETCH_NOTHING)
#define EVERY_CHAINED_SIZE(F) UP_TO(6, F, 1) UP_TO(3, F, 2) UP_TO(2, F, 3) F(4, 1)

EVERY_CHAINED_SIZE(DEFINE_CHAINED)

static void multiply_chains(const struct product *product) {
  static void (*const functions[4][6][2])(const struct product *) = {
      EVERY_CHAINED_SIZE(LIST_CHAINED)};
  const uint64_t rows = (uint64_t)product->rows;
  functions[(rows - 1) / LANES][product->cols - 1][rows % LANES != 0](product);
}

#endif
