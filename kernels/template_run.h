// A run of equal outer-product tiles, compiled for every size and kind of prefetching. Part of
// template.h.
#ifndef KERNELS_TEMPLATE_RUN_H
#define KERNELS_TEMPLATE_RUN_H

#include "kernels/template_tile.h"

// A tile one vector tall needs this many columns to keep two multiply-add units busy.
#define WIDE_COLS (8 / PARTS)

// Where a tile is.
struct place {
  const word *lhs, *rhs;
  word *dst;
};

// How equal tiles follow one another, down the rows or across the columns.
struct run {
  int64_t lhs_step, rhs_step, dst_step;  // from one tile to the next
  int64_t edge_lanes;                    // rows in a ragged tile's last vector
  word *packed;                          // where a packing tile leaves its lhs
  // Each step in depth prefetches one line, and moves on by some bytes. By columns, it also jumps
  // after every `ahead_steps` of them. For a later tile, only that many steps prefetch, a whole
  // column each, and a tile that would start at `ahead_end` or past it jumps first.
  enum fetching fetching;
  const char *ahead, *ahead_end;
  int64_t ahead_tile_step, ahead_depth_step, ahead_steps, ahead_jump;
  int64_t dst_ahead;  // words from a tile to the one whose dst it prefetches; 0 for none
};

INLINE void prefetch_column(struct tile_shape shape, const word *column) {
  UNROLLED (v, shape.vectors, MOST_VECTORS) {
    if (v * LANES % LINE_WORDS == 0) __builtin_prefetch(column + v * LANES);
  }
}

INLINE void prefetch_tile(struct tile_shape shape, word *column, int64_t stride) {
  UNROLLED (c, shape.cols, MOST_COLS) {
    if (c > 0) column = step_on(column, stride);
    prefetch_column(shape, column);
  }
}

// Where one tile's prefetching has got to.
struct fetcher {
  const char *at;
  int64_t step, steps_left;
};

INLINE struct fetcher start_fetching(struct tile_shape shape, const struct product *product,
                                     const struct run *run, word *dst) {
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
    if (--fetcher->steps_left >= 0) prefetch_column(shape, (const word *)fetcher->at);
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
    const word *lhs = tile.lhs;
    const word *rhs = tile.rhs;
    word *packed = shape.packed_width ? run->packed : NULL;
    struct fetcher fetcher = start_fetching(shape, product, run, tile.dst);
    sums sum[MOST_COLS][MOST_VECTORS];
    clear_tile(shape, sum);
    int64_t depth_left = product->depth;
    do {
      multiply_step(shape, sum, lhs, rhs, rhs_col_stride, edge, packed);
      fetch_step(shape, run, &fetcher);
      lhs += lhs_stride;
      rhs += rhs_stride;
      if (shape.packed_width) packed += shape.packed_width;
    } while (--depth_left);
    store_tile(shape, sum, product, tile.dst, product->dst_col_stride, edge);
    if (shape.fetching) run->ahead += run->ahead_tile_step;
    if (--tiles == 0) return;
    tile.lhs += run->lhs_step;
    tile.rhs += run->rhs_step;
    tile.dst += run->dst_step;
  }
}

// All in registers.
#define RUN_PARAMETERS                                                                         \
  const struct product *product, struct run *run, const word *lhs, const word *rhs, word *dst, \
      int64_t tiles

typedef void run_function(RUN_PARAMETERS);

#define DEFINE_ONE_RUN(name, vectors, cols, ragged, fetching)                           \
  static void name##_##vectors##x##cols(RUN_PARAMETERS) {                               \
    multiply_run((struct tile_shape){vectors, cols, ragged, fetching, 0}, product, run, \
                 (struct place){lhs, rhs, dst}, tiles);                                 \
  }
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
