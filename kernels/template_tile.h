// The outer-product tile: vectors down the lhs, times broadcasts from the rhs. Part of template.h.
#ifndef KERNELS_TEMPLATE_TILE_H
#define KERNELS_TEMPLATE_TILE_H

#include <math.h>

// No tile is larger than this either way, and one over four vectors tall is at most two wide.
#define MOST_VECTORS 8
#define MOST_COLS 12

enum scaling { SCALING_ALPHA, SCALING_ADD, SCALING_BOTH };

// What a tile's loop prefetches: nothing, lines at a fixed distance from each other, several
// columns in turn, or all of a later tile. Each is compiled apart, since shallow tiles feel
// every instruction.
enum fetching { FETCH_NOTHING, FETCH_STEADILY, FETCH_BY_COLUMNS, FETCH_LATER_TILE, FETCHINGS };

// Known at compile time in every instance.
struct tile_shape {
  int vectors, cols;
  bool ragged;
  enum fetching fetching;
  int64_t packed_width;  // of the copy that it makes of the lhs; 0 for none
};

// Lanes past the edge hold a quiet NaN. Unlike zero, it raises no flag when it meets an infinity.
INLINE vec load_tile_vector(struct tile_shape shape, const word *column, int64_t v, vec_edge edge) {
  const word *p = column + v * LANES;
  return shape.ragged && v == shape.vectors - 1 ? vec_load_edge(p, edge, IS_INTEGER ? 0 : (real)NAN)
                                                : vec_load(p);
}

#define FOR_EACH_SUM(shape, c, v)       \
  UNROLLED (c, (shape).cols, MOST_COLS) \
    UNROLLED (v, (shape).vectors, MOST_VECTORS)

INLINE void clear_tile(struct tile_shape shape, sums sum[MOST_COLS][MOST_VECTORS]) {
  FOR_EACH_SUM (shape, c, v) {
    sum[c][v] = sums_zero();
  }
}

// Where alpha is real, one multiply-add applies it and adds the old dst.
enum { ADDING_APPLIES_ALPHA = IS_COMPLEX + IS_INTEGER == 0 };

INLINE void scale_tile(struct tile_shape shape, vec sum[MOST_COLS][MOST_VECTORS],
                       const struct product *product, const word *column, int64_t stride,
                       enum scaling scaling, vec_edge edge) {
  const struct scalar alpha = alpha_of(product);
  FOR_EACH_SUM (shape, c, v) {
    if (scaling == SCALING_ALPHA) {
      sum[c][v] = vec_times(sum[c][v], alpha);
    } else {
      if (c > 0 && v == 0) column = step_on(column, stride);
      vec old = load_tile_vector(shape, column, v, edge);
      if (scaling == SCALING_BOTH) old = vec_times(old, beta_of(product));
      sum[c][v] = ADDING_APPLIES_ALPHA ? vec_fma(sum[c][v], vec_broadcast((real)alpha.real), old)
                                       : (vec)PLUS(sum[c][v], old);
    }
  }
}

INLINE void write_tile(struct tile_shape shape, vec sum[MOST_COLS][MOST_VECTORS], word *column,
                       int64_t stride, vec_edge edge, bool edge_is_short) {
  FOR_EACH_SUM (shape, c, v) {
    if (c > 0 && v == 0) column = step_on(column, stride);
    if (!shape.ragged || v < shape.vectors - 1) {
      vec_store(column + v * LANES, sum[c][v]);
    } else if (edge_is_short) {
      vec_store_short_edge(column + v * LANES, sum[c][v], edge);
    } else {
      vec_store_edge(column + v * LANES, sum[c][v], edge);
    }
  }
}

INLINE void store_tile(struct tile_shape shape, sums unfinished[MOST_COLS][MOST_VECTORS],
                       const struct product *product, word *column, int64_t stride, vec_edge edge) {
#if IS_COMPLEX || IS_INTEGER
  vec sum[MOST_COLS][MOST_VECTORS];
  FOR_EACH_SUM (shape, c, v) {
    sum[c][v] = sums_total(unfinished[c][v], product);
  }
#else
  vec(*sum)[MOST_VECTORS] = unfinished;
#endif
  const struct scalar beta = beta_of(product);
  const bool adds = !is_zero(beta);
  if ((!adds || !ADDING_APPLIES_ALPHA) && __builtin_expect(!is_one(alpha_of(product)), 0))
    scale_tile(shape, sum, product, column, stride, SCALING_ALPHA, edge);
  if (adds && is_one(beta)) {
    scale_tile(shape, sum, product, column, stride, SCALING_ADD, edge);
  } else if (adds) {
    scale_tile(shape, sum, product, column, stride, SCALING_BOTH, edge);
  }
  if (shape.ragged && vec_edge_is_short(edge)) {
    write_tile(shape, sum, column, stride, edge, true);
  } else {
    write_tile(shape, sum, column, stride, edge, false);
  }
}

INLINE void multiply_step(struct tile_shape shape, sums sum[MOST_COLS][MOST_VECTORS],
                          const word *lhs, const word *rhs, int64_t rhs_col_stride, vec_edge edge,
                          word *packed) {
  // A wide tile has too few registers for an offset to each of its columns.
  const int64_t group = shape.cols > 6 ? 4 : 6;
  vec column[MOST_VECTORS];
  FOR_EACH_SUM (shape, c, v) {
    if (c > 0 && c % group == 0 && v == 0) rhs = step_on(rhs, group * rhs_col_stride);
    if (c == 0)
      column[v] = IS_NARROW ? vec_load(lhs + v * LANES) : load_tile_vector(shape, lhs, v, edge);
    if (c == 0 && shape.cols > 1) column[v] = vec_held(column[v]);
    if (c == 0 && shape.packed_width) vec_store(packed + v * LANES, column[v]);
    sum[c][v] = tile_step_sums(sum[c][v], column[v], factors_at(rhs + c % group * rhs_col_stride));
  }
}

// F(name, vectors, cols, ragged, fetching), for a whole tile and a ragged one. A narrow lhs is
// always packed in whole vectors, so only the stores differ, and the ragged tile serves for both.
#if IS_NARROW
#define BOTH_EDGES(F, name, vectors, cols, fetching) F(name, vectors, cols, true, fetching)
#else
#define BOTH_EDGES(F, name, vectors, cols, fetching) \
  F(name##_whole, vectors, cols, false, fetching) F(name##_ragged, vectors, cols, true, fetching)
#endif

#endif
