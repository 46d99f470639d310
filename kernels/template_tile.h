// The outer-product tile: vectors down the lhs, times broadcasts from the rhs. Part of template.h.
#ifndef KERNELS_TEMPLATE_TILE_H
#define KERNELS_TEMPLATE_TILE_H

#include <math.h>

// A tile one vector tall needs this many columns to keep two multiply-add units busy.
#define WIDE_COLS 8

// No tile is larger than this either way, and one over four vectors tall is at most two wide.
#define MOST_VECTORS 8
#define MOST_COLS 12

enum scaling { SCALING_ALPHA, SCALING_ADD, SCALING_BOTH };

// What a tile's loop prefetches: nothing, lines at a fixed distance from each other, several
// columns in turn, or all of a later tile. Each is compiled apart, since shallow tiles feel
// every instruction.
enum fetching { FETCH_NOTHING, FETCH_STEADILY, FETCH_BY_COLUMNS, FETCH_LATER_TILE, FETCHINGS };

// Where a tile is.
struct place {
  const real *lhs, *rhs;
  real *dst;
};

// How equal tiles follow one another, down the rows or across the columns.
struct run {
  int64_t lhs_step, rhs_step, dst_step;  // from one tile to the next
  int64_t edge_lanes;                    // rows in a ragged tile's last vector
  real *packed;                          // where a packing tile leaves its lhs
  // Each step in depth prefetches one line, and moves on by some bytes. By columns, it also jumps
  // after every `ahead_steps` of them. For a later tile, only that many steps prefetch, a whole
  // column each, and a tile that would start at `ahead_end` or past it jumps first.
  enum fetching fetching;
  const char *ahead, *ahead_end;
  int64_t ahead_tile_step, ahead_depth_step, ahead_steps, ahead_jump;
  int64_t dst_ahead;  // elements from a tile to the one whose dst it prefetches; 0 for none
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

INLINE void clear_tile(struct tile_shape shape, vec sum[MOST_COLS][MOST_VECTORS]) {
  FOR_EACH_SUM (shape, c, v) {
    sum[c][v] = vec_broadcast(0);
  }
}

INLINE void scale_tile(struct tile_shape shape, vec sum[MOST_COLS][MOST_VECTORS],
                       const struct product *product, const real *column, enum scaling scaling,
                       vec_edge edge) {
  const vec alpha = vec_broadcast((real)product->alpha);
  FOR_EACH_SUM (shape, c, v) {
    if (scaling == SCALING_ALPHA) {
      sum[c][v] = sum[c][v] * alpha;
    } else {
      if (c > 0 && v == 0) column = step_on(column, product->dst_col_stride);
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
                       const struct product *product, real *column, vec_edge edge) {
  const uint64_t beta = bits_of(product->beta);
  if (beta << 1 == 0) {
    if (__builtin_expect(bits_of(product->alpha) != bits_of(1), 0))
      scale_tile(shape, sum, product, column, SCALING_ALPHA, edge);
  } else if (beta == bits_of(1)) {
    scale_tile(shape, sum, product, column, SCALING_ADD, edge);
  } else {
    scale_tile(shape, sum, product, column, SCALING_BOTH, edge);
  }
  if (shape.ragged && vec_edge_is_short(edge)) {
    write_tile(shape, sum, column, product->dst_col_stride, edge, true);
  } else {
    write_tile(shape, sum, column, product->dst_col_stride, edge, false);
  }
}

INLINE void prefetch_column(struct tile_shape shape, const real *column) {
  UNROLLED (v, shape.vectors, MOST_VECTORS) {
    if (v * LANES % LINE_ELEMENTS == 0) __builtin_prefetch(column + v * LANES);
  }
}

INLINE void prefetch_tile(struct tile_shape shape, real *column, int64_t stride) {
  UNROLLED (c, shape.cols, MOST_COLS) {
    if (c > 0) column = step_on(column, stride);
    prefetch_column(shape, column);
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

// Where one tile's prefetching has got to.
struct fetcher {
  const char *at;
  int64_t step, steps_left;
};

INLINE struct fetcher start_fetching(struct tile_shape shape, const struct product *product,
                                     const struct run *run, real *dst) {
  if (!shape.fetching) return (struct fetcher){0};
  struct fetcher fetcher = {run->ahead, run->ahead_depth_step, 0};
  if (shape.fetching != FETCH_STEADILY) fetcher.steps_left = run->ahead_steps;
  if (shape.fetching == FETCH_LATER_TILE) {
    if (fetcher.at >= run->ahead_end) fetcher.at += run->ahead_jump;
  } else if (run->dst_ahead) {
    prefetch_tile(shape, dst + run->dst_ahead, product->dst_col_stride);
  }
  return fetcher;
}

INLINE void fetch_step(struct tile_shape shape, const struct run *run, struct fetcher *fetcher) {
  if (shape.fetching == FETCH_LATER_TILE) {
    if (--fetcher->steps_left >= 0) prefetch_column(shape, (const real *)fetcher->at);
  } else if (shape.fetching) {
    __builtin_prefetch(fetcher->at);
  }
  if (shape.fetching) fetcher->at += fetcher->step;
  if (shape.fetching == FETCH_BY_COLUMNS && __builtin_expect(--fetcher->steps_left == 0, 0)) {
    __asm__ volatile("" : "+r"(fetcher->at));  // keeps this a branch
    fetcher->at += run->ahead_jump;
    fetcher->steps_left = run->ahead_steps;
  }
}

// At least one tile. The run's prefetching is left where the next tile would go on with it.
INLINE void multiply_run(struct tile_shape shape, const struct product *product, struct run *run,
                         struct place tile, int64_t tiles) {
  const vec_edge edge = vec_edge_of(shape.ragged ? run->edge_lanes : LANES);
  const int64_t lhs_stride = product->lhs.depth_stride;
  const int64_t rhs_stride = product->rhs.depth_stride;
  const int64_t rhs_col_stride = product->rhs.outer_stride;
  for (;;) {
    const real *lhs = tile.lhs;
    const real *rhs = tile.rhs;
    real *packed = shape.packed_width ? run->packed : NULL;
    struct fetcher fetcher = start_fetching(shape, product, run, tile.dst);
    vec sum[MOST_COLS][MOST_VECTORS];
    clear_tile(shape, sum);
    int64_t depth_left = product->depth;
    do {
      multiply_step(shape, sum, lhs, rhs, rhs_col_stride, edge, packed);
      fetch_step(shape, run, &fetcher);
      lhs += lhs_stride;
      rhs += rhs_stride;
      if (shape.packed_width) packed += shape.packed_width;
    } while (--depth_left);
    store_tile(shape, sum, product, tile.dst, edge);
    if (shape.fetching) run->ahead += run->ahead_tile_step;
    if (--tiles == 0) return;
    tile.lhs += run->lhs_step;
    tile.rhs += run->rhs_step;
    tile.dst += run->dst_step;
  }
}

// All in registers.
#define RUN_PARAMETERS                                                                         \
  const struct product *product, struct run *run, const real *lhs, const real *rhs, real *dst, \
      int64_t tiles

typedef void run_function(RUN_PARAMETERS);

#define DEFINE_ONE_RUN(name, vectors, cols, ragged, fetching)                           \
  static void name##_##vectors##x##cols(RUN_PARAMETERS) {                               \
    multiply_run((struct tile_shape){vectors, cols, ragged, fetching, 0}, product, run, \
                 (struct place){lhs, rhs, dst}, tiles);                                 \
  }
#define BOTH_EDGES(F, name, vectors, cols, fetching) \
  F(name##_whole, vectors, cols, false, fetching) F(name##_ragged, vectors, cols, true, fetching)
#define EVERY_KIND(F, vectors, cols)                      \
  BOTH_EDGES(F, plain, vectors, cols, FETCH_NOTHING)      \
  BOTH_EDGES(F, steady, vectors, cols, FETCH_STEADILY)    \
  BOTH_EDGES(F, columns, vectors, cols, FETCH_BY_COLUMNS) \
  BOTH_EDGES(F, later, vectors, cols, FETCH_LATER_TILE)
#define DEFINE_RUN(vectors, cols) EVERY_KIND(DEFINE_ONE_RUN, vectors, cols)

// A tile needs its own size and every smaller one. The compiler drops the functions of the others.
#define OR_FITS(vectors, cols, v, c) || ((v) <= (vectors) && (c) <= (cols))
#define IS_NEEDED(v, c) (((v) == 1 && (c) <= WIDE_COLS) EVERY_TILE(OR_FITS, v, c))
#define LIST_ONE_RUN(name, vectors, cols, ragged, fetching) \
  [fetching][(vectors)-1][(cols)-1][ragged] =               \
      IS_NEEDED(vectors, cols) ? name##_##vectors##x##cols : NULL,
#define LIST_RUN(vectors, cols) EVERY_KIND(LIST_ONE_RUN, vectors, cols)
#define EVERY_SIZE(F)    \
  UP_TO(MOST_COLS, F, 1) \
  UP_TO(MOST_COLS, F, 2) \
  UP_TO(MOST_COLS, F, 3) \
  UP_TO(MOST_COLS, F, 4) UP_TO(2, F, 5) UP_TO(2, F, 6) UP_TO(2, F, 7) UP_TO(2, F, 8)

EVERY_SIZE(DEFINE_RUN)

static run_function *const run_functions[FETCHINGS][MOST_VECTORS][MOST_COLS][2] = {
    EVERY_SIZE(LIST_RUN)};

#endif
