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
INLINE vec load_tile_vector(struct tile_shape shape, const real *column, int64_t v, vec_edge edge) {
  const real *p = column + v * LANES;
  return shape.ragged && v == shape.vectors - 1 ? vec_load_edge(p, edge, (real)NAN) : vec_load(p);
}

#define FOR_EACH_SUM(shape, c, v)       \
  UNROLLED (c, (shape).cols, MOST_COLS) \
    UNROLLED (v, (shape).vectors, MOST_VECTORS)

INLINE void clear_tile(struct tile_shape shape, vec sum[MOST_COLS][MOST_VECTORS]) {
  FOR_EACH_SUM (shape, c, v) {
    sum[c][v] = vec_broadcast(0);
  }
}

INLINE void scale_tile(struct tile_shape shape, vec sum[MOST_COLS][MOST_VECTORS],
                       const struct product *product, const real *column, int64_t stride,
                       enum scaling scaling, vec_edge edge) {
  const vec alpha = vec_broadcast((real)product->alpha);
  FOR_EACH_SUM (shape, c, v) {
    if (scaling == SCALING_ALPHA) {
      sum[c][v] = sum[c][v] * alpha;
    } else {
      if (c > 0 && v == 0) column = step_on(column, stride);
      vec old = load_tile_vector(shape, column, v, edge);
      if (scaling == SCALING_BOTH) old = old * vec_broadcast((real)product->beta);
      sum[c][v] = vec_fma(sum[c][v], alpha, old);
    }
  }
}

INLINE void write_tile(struct tile_shape shape, vec sum[MOST_COLS][MOST_VECTORS], real *column,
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

// Comparing scalars by their bits leaves the floating-point units to the tiles.
INLINE uint64_t bits_of(double scalar) {
  uint64_t bits;
  memcpy(&bits, &scalar, sizeof bits);
  if (!__builtin_constant_p(bits)) __asm__("" : "+r"(bits));
  return bits;
}

INLINE void store_tile(struct tile_shape shape, vec sum[MOST_COLS][MOST_VECTORS],
                       const struct product *product, real *column, int64_t stride, vec_edge edge) {
  const uint64_t beta = bits_of(product->beta);
  if (beta << 1 == 0) {
    if (__builtin_expect(bits_of(product->alpha) != bits_of(1), 0))
      scale_tile(shape, sum, product, column, stride, SCALING_ALPHA, edge);
  } else if (beta == bits_of(1)) {
    scale_tile(shape, sum, product, column, stride, SCALING_ADD, edge);
  } else {
    scale_tile(shape, sum, product, column, stride, SCALING_BOTH, edge);
  }
  if (shape.ragged && vec_edge_is_short(edge)) {
    write_tile(shape, sum, column, stride, edge, true);
  } else {
    write_tile(shape, sum, column, stride, edge, false);
  }
}

INLINE void multiply_step(struct tile_shape shape, vec sum[MOST_COLS][MOST_VECTORS],
                          const real *lhs, const real *rhs, int64_t rhs_col_stride, vec_edge edge,
                          real *packed) {
  // A wide tile has too few registers for an offset to each of its columns.
  const int64_t group = shape.cols > 6 ? 4 : 6;
  vec column[MOST_VECTORS];
  FOR_EACH_SUM (shape, c, v) {
    if (c > 0 && c % group == 0 && v == 0) rhs = step_on(rhs, group * rhs_col_stride);
    if (c == 0) column[v] = load_tile_vector(shape, lhs, v, edge);
    if (c == 0 && shape.cols > 1) column[v] = vec_held(column[v]);
    if (c == 0 && shape.packed_width) vec_store(packed + v * LANES, column[v]);
    const vec factor = vec_broadcast(rhs[c % group * rhs_col_stride]);
    sum[c][v] = vec_fma(column[v], factor, sum[c][v]);
  }
}

// F(name, vectors, cols, ragged, fetching), for a whole tile and a ragged one.
#define BOTH_EDGES(F, name, vectors, cols, fetching) \
  F(name##_whole, vectors, cols, false, fetching) F(name##_ragged, vectors, cols, true, fetching)

#endif
