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

// A run of equal tiles, down the rows or across the columns. Running it moves it past them.
struct run {
  const real *lhs, *rhs;
  real *dst;
  int64_t tiles;
  int64_t lhs_step, rhs_step, dst_step;  // from one tile to the next
  int64_t edge_lanes;                    // rows in a ragged tile's last vector
  // Each step in depth prefetches one line. These count bytes.
  const char *ahead;
  int64_t ahead_tile_step, ahead_depth_step;
  int64_t dst_ahead;  // elements from a tile to the one whose dst it prefetches; 0 for none
  int64_t dst_col_stride;
  real alpha, beta;
  enum scaling scaling;
};

// Known at compile time in every instance.
struct tile_shape {
  int vectors, cols;
  bool ragged;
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

INLINE void multiply_run(struct tile_shape shape, const struct product *product, struct run *run) {
  const vec_edge edge = vec_edge_of(shape.ragged ? run->edge_lanes : LANES);
  const int64_t lhs_stride = product->lhs.depth_stride;
  const int64_t rhs_stride = product->rhs.depth_stride;
  const int64_t rhs_col_stride = product->rhs.outer_stride;
  const int64_t ahead_step = run->ahead_depth_step;
  for (; run->tiles > 0; run->tiles--) {
    const real *lhs = run->lhs;
    const real *rhs = run->rhs;
    const char *ahead = run->ahead;
    if (run->dst_ahead) prefetch_tile(shape, run->dst + run->dst_ahead, run->dst_col_stride);
    vec sum[MOST_COLS][MOST_VECTORS];
    FOR_EACH_SUM (shape, c, v) {
      sum[c][v] = vec_broadcast(0);
    }
    int64_t depth_left = product->depth;
    do {
      vec column[MOST_VECTORS];
      __builtin_prefetch(ahead);
      FOR_EACH_SUM (shape, c, v) {
        if (c == 0) column[v] = load_tile_vector(shape, lhs, v, edge);
        const vec factor = vec_broadcast(rhs[c * rhs_col_stride]);
        // For two columns gcc would load the lhs twice.
        sum[c][v] = (shape.cols == 2 ? vec_fma_in_order : vec_fma)(column[v], factor, sum[c][v]);
      }
      lhs += lhs_stride;
      rhs += rhs_stride;
      ahead += ahead_step;
    } while (--depth_left);
    store_tile(shape, sum, run, edge);
    run->lhs += run->lhs_step;
    run->rhs += run->rhs_step;
    run->dst += run->dst_step;
    run->ahead += run->ahead_tile_step;
  }
}

typedef void run_function(const struct product *product, struct run *run);

#define DEFINE_RUN(vectors, cols)                                                         \
  static void whole_##vectors##x##cols(const struct product *product, struct run *run) {  \
    multiply_run((struct tile_shape){vectors, cols, false}, product, run);                \
  }                                                                                       \
  static void ragged_##vectors##x##cols(const struct product *product, struct run *run) { \
    multiply_run((struct tile_shape){vectors, cols, true}, product, run);                 \
  }

// A tile needs its own size and every smaller one. The compiler drops the functions of the others.
#define OR_FITS(vectors, cols, v, c) || ((v) <= (vectors) && (c) <= (cols))
#define IS_NEEDED(v, c) (((v) == 1 && (c) <= WIDE_COLS) EVERY_TILE(OR_FITS, v, c))
#define LIST_RUN(vectors, cols)                                                          \
  [(vectors)-1][(cols)-1] = {IS_NEEDED(vectors, cols) ? whole_##vectors##x##cols : NULL, \
                             IS_NEEDED(vectors, cols) ? ragged_##vectors##x##cols : NULL},
#define EVERY_SIZE(F) \
  UP_TO(MOST_COLS, F, 1) UP_TO(MOST_COLS, F, 2) UP_TO(MOST_COLS, F, 3) UP_TO(MOST_COLS, F, 4)

EVERY_SIZE(DEFINE_RUN)

static run_function *const run_functions[MOST_VECTORS][MOST_COLS][2] = {EVERY_SIZE(LIST_RUN)};

// A kernel's whole tile, known at compile time.
struct tile_size {
  int64_t rows, cols;
};

INLINE void run_tiles(const struct product *product, struct run *run, int64_t rows, int64_t cols) {
  const uint64_t last_row = (uint64_t)rows - 1;
  run->edge_lanes = (int64_t)(last_row % LANES) + 1;
  run_functions[last_row / LANES][cols - 1][run->edge_lanes != LANES](product, run);
}

INLINE int64_t tile_step(const struct operand *operand, int64_t tile_width) {
  return operand->tile_stride ? operand->tile_stride : tile_width * operand->outer_stride;
}

// How far ahead a streamed lhs, or the dst of shallow tiles, is fetched: enough to cover a miss.
enum { AHEAD_BYTES = 256, SHALLOW_DEPTH = 64 };

INLINE void point_prefetch(struct tile_size tile, const struct product *product, struct run *run,
                           int64_t rhs_step) {
  const int64_t bytes = sizeof(real);
  if (product->prefetch == PREFETCH_LHS) {
    run->ahead = (const char *)run->lhs + AHEAD_BYTES;
    run->ahead_tile_step = run->lhs_step * bytes;
    run->ahead_depth_step = product->lhs.depth_stride * bytes;
  } else if (product->prefetch == PREFETCH_RHS) {
    // Going down the rows, each tile fetches one column's worth of the strips that follow.
    const bool packed = product->rhs.tile_stride != 0;
    const int64_t column = packed ? product->depth : product->rhs.outer_stride;
    run->ahead = (const char *)(run->rhs + rhs_step);
    run->ahead_tile_step = (run->rhs_step ? run->rhs_step : column) * bytes;
    run->ahead_depth_step = (packed ? 1 : product->rhs.depth_stride) * bytes;
    const bool shallow = product->depth < SHALLOW_DEPTH && !run->rhs_step;
    run->dst_ahead = shallow ? AHEAD_BYTES / bytes : tile.rows - 1;
  }
}

INLINE void run_across(struct tile_size tile, const struct product *product, struct run *run,
                       int64_t tiles, int64_t cols) {
  run->tiles = tiles;
  run->rhs_step = tile_step(&product->rhs, cols);
  run->dst_step = cols * product->dst_col_stride;
  point_prefetch(tile, product, run, run->rhs_step);
  run_tiles(product, run, product->rows, cols);
}

// For when one tile spans the rows, and a run down them would be a call for each tile. Strips are
// as even as the rhs allows, so two runs cover them.
INLINE void multiply_across(struct tile_size tile, const struct product *product, struct run *run) {
  const int64_t cols = product->cols;
  int64_t width = tile.cols;
  int64_t strips = cols / tile.cols;
  int64_t other_width = cols % tile.cols;
  int64_t other_strips = other_width != 0;
  if (!product->rhs.tile_stride) {
    strips = product->rows <= LANES && tile.cols < WIDE_COLS ? (cols + WIDE_COLS - 1) / WIDE_COLS
                                                             : strips + other_strips;
    width = cols / strips;
    other_width = width + 1;
    other_strips = cols % strips;
    strips -= other_strips;
  }
  if (strips) run_across(tile, product, run, strips, width);
  if (other_strips) run_across(tile, product, run, other_strips, other_width);
}

// Keeps a strip of the rhs in L1, and runs the lhs past it.
INLINE void multiply_down(struct tile_size tile, const struct product *product, struct run *run) {
  const bool rhs_packed = product->rhs.tile_stride != 0;
  const int64_t whole_tiles = (int64_t)((uint64_t)product->rows / (uint64_t)tile.rows);
  const int64_t edge_rows = product->rows - whole_tiles * tile.rows;
  run->lhs_step = tile_step(&product->lhs, tile.rows);
  run->dst_step = tile.rows;
  for (int64_t cols_left = product->cols, cols; cols_left > 0; cols_left -= cols) {
    cols = rhs_packed ? at_most(cols_left, tile.cols) : strip_width(cols_left, tile.cols);
    const int64_t rhs_step = tile_step(&product->rhs, cols);
    real *const strip = run->dst;
    point_prefetch(tile, product, run, rhs_step);
    run->tiles = whole_tiles;
    if (whole_tiles) run_tiles(product, run, tile.rows, cols);
    run->tiles = 1;
    if (edge_rows) run_tiles(product, run, edge_rows, cols);
    run->lhs = product->lhs.data;
    run->rhs += rhs_step;
    run->dst = strip + cols * product->dst_col_stride;
  }
}

// The two loops stay out of line, so that a product of one tile pays for neither.
INLINE void multiply(struct tile_size tile, run_function *down, run_function *across,
                     const struct product *product) {
  struct run run;
  run.lhs = product->lhs.data;
  run.rhs = product->rhs.data;
  run.dst = product->dst;
  run.tiles = 1;
  run.lhs_step = run.rhs_step = run.dst_step = 0;
  run.ahead = product->lhs.data;
  run.ahead_tile_step = run.ahead_depth_step = run.dst_ahead = 0;
  run.dst_col_stride = product->dst_col_stride;
  run.alpha = (real)product->alpha;
  run.beta = (real)product->beta;
  run.scaling = product->beta == 0 ? (product->alpha == 1 ? SCALING_NONE : SCALING_ALPHA)
                                   : (product->beta == 1 ? SCALING_ADD : SCALING_BOTH);
  if (product->rows > tile.rows) {
    down(product, &run);
  } else if (product->cols > tile.cols || product->prefetch) {
    across(product, &run);
  } else {
    run_tiles(product, &run, product->rows, product->cols);
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are pasted into names
#define DEFINE_LOOP(name, vectors, cols)                                                         \
  static __attribute__((noinline)) void name##_##vectors##x##cols(const struct product *product, \
                                                                  struct run *run) {             \
    multiply_##name((struct tile_size){(int64_t)vectors * LANES, cols}, product, run);           \
  }
#define DEFINE_MULTIPLY(vectors, cols, unused)                                            \
  DEFINE_LOOP(down, vectors, cols)                                                        \
  DEFINE_LOOP(across, vectors, cols)                                                      \
  static void multiply_##vectors##x##cols(const struct product *product) {                \
    multiply((struct tile_size){(int64_t)vectors * LANES, cols}, down_##vectors##x##cols, \
             across_##vectors##x##cols, product);                                         \
  }
// NOLINTEND(bugprone-macro-parentheses)

EVERY_TILE(DEFINE_MULTIPLY, )

#endif
