// The outer-product tile: vectors down the lhs, times broadcasts from the rhs. Part of template.h.
#ifndef KERNELS_TEMPLATE_TILE_H
#define KERNELS_TEMPLATE_TILE_H

#include <math.h>

// A tile one vector tall needs this many columns to keep two multiply-add units busy.
#define WIDE_COLS 8

// No tile is larger than this either way.
#define MOST_VECTORS 4
#define MOST_COLS 12

enum scaling { SCALING_NONE, SCALING_ALPHA, SCALING_ADD, SCALING_BOTH };

// What a tile's loop prefetches: nothing, lines at a fixed distance from each other, or several
// columns in turn. Each is compiled apart, since shallow tiles feel every instruction.
enum fetching { FETCH_NOTHING, FETCH_STEADILY, FETCH_BY_COLUMNS, FETCHINGS };

// A run of equal tiles, down the rows or across the columns. Running it moves it past them.
struct run {
  const real *lhs, *rhs;
  real *dst;
  int64_t tiles;
  int64_t lhs_step, rhs_step, dst_step;  // from one tile to the next
  int64_t edge_lanes;                    // rows in a ragged tile's last vector
  real *packed;                          // where a packing tile leaves its lhs
  // Each step in depth prefetches one line, and moves on by some bytes. By columns, it also jumps
  // after every `ahead_steps` of them.
  enum fetching fetching;
  const char *ahead;
  int64_t ahead_tile_step, ahead_depth_step, ahead_steps, ahead_jump;
  int64_t dst_ahead;  // elements from a tile to the one whose dst it prefetches; 0 for none
  int64_t dst_col_stride;
  real alpha, beta;
  enum scaling scaling;
};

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

// Hides the stride from the compiler, which would work out and spill every address beforehand.
INLINE real *next_column(real *column, int64_t stride) {
  column += stride;
  __asm__ volatile("" : "+r"(column));
  return column;
}

INLINE void scale_tile(struct tile_shape shape, vec sum[MOST_COLS][MOST_VECTORS],
                       const struct run *run, enum scaling scaling, vec_edge edge) {
  const vec alpha = vec_broadcast(run->alpha);
  real *column = run->dst;
  FOR_EACH_SUM (shape, c, v) {
    if (scaling == SCALING_ALPHA) {
      sum[c][v] = sum[c][v] * alpha;
    } else {
      if (c > 0 && v == 0) column = next_column(column, run->dst_col_stride);
      vec old = load_tile_vector(shape, column, v, edge);
      if (scaling == SCALING_BOTH) old = old * vec_broadcast(run->beta);
      sum[c][v] = vec_fma(sum[c][v], alpha, old);
    }
  }
}

INLINE void store_tile(struct tile_shape shape, vec sum[MOST_COLS][MOST_VECTORS],
                       const struct run *run, vec_edge edge) {
  if (run->scaling == SCALING_NONE) {
    // The sums are the result.
  } else if (run->scaling == SCALING_ADD) {
    scale_tile(shape, sum, run, SCALING_ADD, edge);
  } else if (run->scaling == SCALING_BOTH) {
    scale_tile(shape, sum, run, SCALING_BOTH, edge);
  } else {
    scale_tile(shape, sum, run, SCALING_ALPHA, edge);
  }
  const int64_t stride = run->dst_col_stride;
  real *column = run->dst;
  FOR_EACH_SUM (shape, c, v) {
    if (c > 0 && v == 0) column = next_column(column, stride);
    if (shape.ragged && v == shape.vectors - 1) {
      vec_store_edge(column + v * LANES, sum[c][v], edge);
    } else {
      vec_store(column + v * LANES, sum[c][v]);
    }
  }
}

INLINE void prefetch_tile(struct tile_shape shape, real *column, int64_t stride) {
  FOR_EACH_SUM (shape, c, v) {
    if (c > 0 && v == 0) column = next_column(column, stride);
    if (v * (int64_t)sizeof(vec) % CACHE_LINE_BYTES == 0) __builtin_prefetch(column + v * LANES);
  }
}

INLINE void multiply_step(struct tile_shape shape, vec sum[MOST_COLS][MOST_VECTORS],
                          const real *lhs, const real *rhs, int64_t rhs_col_stride, vec_edge edge,
                          real *packed) {
  vec column[MOST_VECTORS];
  FOR_EACH_SUM (shape, c, v) {
    if (c == 0) column[v] = load_tile_vector(shape, lhs, v, edge);
    if (c == 0 && shape.packed_width) vec_store(packed + v * LANES, column[v]);
    const vec factor = vec_broadcast(rhs[c * rhs_col_stride]);
    // For two columns gcc would load the lhs twice.
    sum[c][v] = (shape.cols == 2 ? vec_fma_in_order : vec_fma)(column[v], factor, sum[c][v]);
  }
}

INLINE void multiply_run(struct tile_shape shape, const struct product *product, struct run *run) {
  const vec_edge edge = vec_edge_of(shape.ragged ? run->edge_lanes : LANES);
  const int64_t lhs_stride = product->lhs.depth_stride;
  const int64_t rhs_stride = product->rhs.depth_stride;
  const int64_t rhs_col_stride = product->rhs.outer_stride;
  const int64_t ahead_step = shape.fetching ? run->ahead_depth_step : 0;
  for (; run->tiles > 0; run->tiles--) {
    const real *lhs = run->lhs;
    const real *rhs = run->rhs;
    const char *ahead = shape.fetching ? run->ahead : NULL;
    real *packed = shape.packed_width ? run->packed : NULL;
    if (shape.fetching && run->dst_ahead)
      prefetch_tile(shape, run->dst + run->dst_ahead, run->dst_col_stride);
    vec sum[MOST_COLS][MOST_VECTORS];
    FOR_EACH_SUM (shape, c, v) {
      sum[c][v] = vec_broadcast(0);
    }
    int64_t until_jump = shape.fetching == FETCH_BY_COLUMNS ? run->ahead_steps : 0;
    int64_t depth_left = product->depth;
    do {
      if (shape.fetching) __builtin_prefetch(ahead);
      multiply_step(shape, sum, lhs, rhs, rhs_col_stride, edge, packed);
      lhs += lhs_stride;
      rhs += rhs_stride;
      if (shape.packed_width) packed += shape.packed_width;
      if (shape.fetching) ahead += ahead_step;
      if (shape.fetching == FETCH_BY_COLUMNS && __builtin_expect(--until_jump == 0, 0)) {
        __asm__ volatile("" : "+r"(ahead));  // keeps this a branch
        ahead += run->ahead_jump;
        until_jump = run->ahead_steps;
      }
    } while (--depth_left);
    store_tile(shape, sum, run, edge);
    run->lhs += run->lhs_step;
    run->rhs += run->rhs_step;
    run->dst += run->dst_step;
    if (shape.fetching) run->ahead += run->ahead_tile_step;
  }
}

typedef void run_function(const struct product *product, struct run *run);

#define DEFINE_ONE_RUN(name, vectors, cols, ragged, fetching)                             \
  static void name##_##vectors##x##cols(const struct product *product, struct run *run) { \
    multiply_run((struct tile_shape){vectors, cols, ragged, fetching, 0}, product, run);  \
  }
#define BOTH_EDGES(F, name, vectors, cols, fetching) \
  F(name##_whole, vectors, cols, false, fetching) F(name##_ragged, vectors, cols, true, fetching)
#define EVERY_KIND(F, vectors, cols)                   \
  BOTH_EDGES(F, plain, vectors, cols, FETCH_NOTHING)   \
  BOTH_EDGES(F, steady, vectors, cols, FETCH_STEADILY) \
  BOTH_EDGES(F, columns, vectors, cols, FETCH_BY_COLUMNS)
#define DEFINE_RUN(vectors, cols) EVERY_KIND(DEFINE_ONE_RUN, vectors, cols)

// A tile needs its own size and every smaller one. The compiler drops the functions of the others.
#define OR_FITS(vectors, cols, v, c) || ((v) <= (vectors) && (c) <= (cols))
#define IS_NEEDED(v, c) (((v) == 1 && (c) <= WIDE_COLS) EVERY_TILE(OR_FITS, v, c))
#define LIST_ONE_RUN(name, vectors, cols, ragged, fetching) \
  [fetching][(vectors)-1][(cols)-1][ragged] =               \
      IS_NEEDED(vectors, cols) ? name##_##vectors##x##cols : NULL,
#define LIST_RUN(vectors, cols) EVERY_KIND(LIST_ONE_RUN, vectors, cols)
#define EVERY_SIZE(F) \
  UP_TO(MOST_COLS, F, 1) UP_TO(MOST_COLS, F, 2) UP_TO(MOST_COLS, F, 3) UP_TO(MOST_COLS, F, 4)

EVERY_SIZE(DEFINE_RUN)

static run_function *const run_functions[FETCHINGS][MOST_VECTORS][MOST_COLS][2] = {
    EVERY_SIZE(LIST_RUN)};

#endif
