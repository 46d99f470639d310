// The loops that cover a product with outer-product tiles, and what they prefetch. Part of
// template.h.
#ifndef KERNELS_TEMPLATE_LOOPS_H
#define KERNELS_TEMPLATE_LOOPS_H

#include "kernels/template_tile.h"

// A kernel's whole tile, known at compile time.
struct tile_size {
  int64_t rows, cols;
};

INLINE void run_tiles(const struct product *product, struct run *run, int64_t rows, int64_t cols) {
  const uint64_t last_row = (uint64_t)rows - 1;
  run->edge_lanes = (int64_t)(last_row % LANES) + 1;
  run_functions[run->fetching][last_row / LANES][cols - 1][run->edge_lanes != LANES](product, run);
}

INLINE int64_t tile_step(const struct operand *operand, int64_t tile_width) {
  return operand->tile_stride ? operand->tile_stride : tile_width * operand->outer_stride;
}

// How far ahead a streamed lhs, or the dst of shallow tiles, is fetched: enough to cover a miss.
enum { AHEAD = 256 / sizeof(real), SHALLOW_DEPTH = 64 };

INLINE void fetch_steadily(struct run *run, const void *first, int64_t tile_step,
                           int64_t depth_step) {
  run->fetching = FETCH_STEADILY;
  run->ahead = first;
  run->ahead_tile_step = tile_step * (int64_t)sizeof(real);
  run->ahead_depth_step = depth_step * (int64_t)sizeof(real);
}

// Each tile fetches its share of some columns, at an even pace through its `depth` steps.
INLINE void fetch_by_columns(struct run *run, int64_t depth, const void *first, int64_t share,
                             int64_t length, int64_t stride) {
  const int64_t bytes = sizeof(real);
  const uint32_t steps = share > depth ? 1 : (uint32_t)depth / (uint32_t)share;
  run->fetching = FETCH_BY_COLUMNS;
  run->ahead = first;
  run->ahead_steps = steps;
  run->ahead_depth_step = ((uint32_t)(length * bytes) + steps - 1) / steps;
  run->ahead_jump = stride * bytes - steps * run->ahead_depth_step;
  run->ahead_tile_step = share * stride * bytes;
}

// The `tiles` that use one strip of the rhs share the fetching of the next.
INLINE void fetch_next_strip(const struct product *product, struct run *run, int64_t cols,
                             int64_t tiles) {
  const struct operand *rhs = &product->rhs;
  const real *next = run->rhs + tile_step(rhs, cols);
  const int64_t depth = product->depth;
  const bool by_columns = rhs->tile_stride || rhs->depth_stride == 1;
  const int64_t stride = rhs->tile_stride ? depth : rhs->outer_stride;
  if (by_columns && tiles < cols && depth >= SHALLOW_DEPTH) {
    fetch_by_columns(run, depth, next, (cols + tiles - 1) / tiles, depth, stride);
  } else {
    fetch_steadily(run, next, stride, by_columns ? 1 : rhs->depth_stride);
  }
  if (run->rhs_step) run->ahead_tile_step = run->rhs_step * (int64_t)sizeof(real);
}

INLINE void point_prefetch(struct tile_size tile, const struct product *product, struct run *run,
                           int64_t cols, int64_t tiles) {
  if (product->prefetch == PREFETCH_LHS) {
    fetch_steadily(run, run->lhs + AHEAD, run->lhs_step, product->lhs.depth_stride);
    run->dst_ahead = 0;
  } else if (product->prefetch == PREFETCH_RHS) {
    fetch_next_strip(product, run, cols, tiles);
    run->dst_ahead = product->depth < SHALLOW_DEPTH && !run->rhs_step ? AHEAD : tile.rows - 1;
  }
}

INLINE void run_across(struct tile_size tile, const struct product *product, struct run *run,
                       int64_t tiles, int64_t cols) {
  run->tiles = tiles;
  run->rhs_step = tile_step(&product->rhs, cols);
  run->dst_step = cols * product->dst_col_stride;
  point_prefetch(tile, product, run, cols, 1);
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
  if (product->prefetch == PREFETCH_NEXT_LHS) {
    // From the end of its first line, since a line that it shares with this tile is here already.
    const int64_t depth = product->depth;
    const int64_t tiles = strips + other_strips;
    fetch_by_columns(run, depth, (const real *)product->next_lhs + LINE_ELEMENTS - 1,
                     (depth + tiles - 1) / tiles, tile.rows, product->next_lhs_stride);
    run->dst_ahead = tile.rows;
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
    point_prefetch(tile, product, run, cols, whole_tiles + (edge_rows > 0));
    run->tiles = whole_tiles;
    if (whole_tiles) run_tiles(product, run, tile.rows, cols);
    run->tiles = 1;
    if (edge_rows) run_tiles(product, run, edge_rows, cols);
    run->lhs = product->lhs.data;
    run->rhs += rhs_step;
    run->dst = strip + cols * product->dst_col_stride;
  }
}

INLINE void start_run(const struct product *product, struct run *run) {
  run->lhs = product->lhs.data;
  run->rhs = product->rhs.data;
  run->dst = product->dst;
  run->tiles = 1;
  run->lhs_step = run->rhs_step = run->dst_step = 0;
  run->fetching = FETCH_NOTHING;
  run->dst_col_stride = product->dst_col_stride;
  run->alpha = (real)product->alpha;
  run->beta = (real)product->beta;
  run->scaling = product->beta == 0 ? (product->alpha == 1 ? SCALING_NONE : SCALING_ALPHA)
                                    : (product->beta == 1 ? SCALING_ADD : SCALING_BOTH);
}

INLINE void multiply_and_pack(int vectors, int cols, struct product *product, void *packed) {
  struct run run;
  start_run(product, &run);
  fetch_steadily(&run, run.lhs, 0, 0);
  const int64_t last_row = product->rows - 1;
  const int64_t width = (int64_t)vectors * LANES;
  run.packed = packed;
  run.edge_lanes = last_row % LANES + 1;
  run.dst_ahead = width;
  if (product->rows == width) {
    multiply_run((struct tile_shape){vectors, cols, false, FETCH_STEADILY, width}, product, &run);
  } else {
    UNROLLED (v, vectors, MOST_VECTORS) {
      if (v == last_row / LANES)
        multiply_run((struct tile_shape){(int)v + 1, cols, true, FETCH_STEADILY, width}, product,
                     &run);
    }
  }
  product->lhs = (struct operand){.data = packed, .outer_stride = 1, .depth_stride = width};
  product->rhs.data = run.rhs + tile_step(&product->rhs, cols);
  product->dst = run.dst + cols * product->dst_col_stride;
  product->cols -= cols;
}

// The two loops stay out of line, so that a product of one tile pays for neither.
INLINE void multiply(struct tile_size tile, run_function *down, run_function *across,
                     const struct product *product) {
  struct run run;
  start_run(product, &run);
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
#define DEFINE_MULTIPLY(vectors, cols, unused)                                              \
  DEFINE_LOOP(down, vectors, cols)                                                          \
  DEFINE_LOOP(across, vectors, cols)                                                        \
  static void multiply_##vectors##x##cols(const struct product *product) {                  \
    multiply((struct tile_size){(int64_t)vectors * LANES, cols}, down_##vectors##x##cols,   \
             across_##vectors##x##cols, product);                                           \
  }                                                                                         \
  static void multiply_and_pack_##vectors##x##cols(struct product *product, void *packed) { \
    multiply_and_pack(vectors, cols, product, packed);                                      \
  }
// NOLINTEND(bugprone-macro-parentheses)

EVERY_TILE(DEFINE_MULTIPLY, )

#endif
