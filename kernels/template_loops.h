// The loops that cover a product with outer-product tiles, and what they prefetch. Part of
// template.h.
#ifndef KERNELS_TEMPLATE_LOOPS_H
#define KERNELS_TEMPLATE_LOOPS_H

#include "kernels/template_run.h"

// A kernel's whole tile, known at compile time.
struct tile_size {
  int64_t rows, cols;
};

INLINE run_function *function_for(enum fetching fetching, struct run *run, int64_t rows,
                                  int64_t cols) {
  if (IS_NARROW) run->edge_lanes = (int64_t)((uint64_t)(rows - 1) % LANES) + 1;
  return run_functions[fetching][(uint64_t)(rows - 1) / LANES][cols - 1]
                      [IS_NARROW || (uint64_t)rows % LANES != 0];
}

// The most columns that any tile has with at least so many vectors.
INLINE int64_t widest_for(int vectors) {
  int64_t widest = 0;
  UNROLLED (c, MOST_COLS, MOST_COLS) widest += IS_NEEDED(vectors, c + 1);
  return widest;
}

INLINE struct place first_tile(const struct product *product) {
  return (struct place){product->lhs.data, product->rhs.data, product->dst};
}

INLINE int64_t edge_lanes_of(const struct product *product) {
  return (int64_t)((uint64_t)product->rows % LANES);
}

INLINE int64_t tile_step(const struct operand *operand, int64_t tile_width) {
  return operand->tile_stride ? operand->tile_stride : tile_width * operand->outer_stride;
}

// How far ahead a streamed lhs, and the dst of shallow tiles, are fetched: enough to cover a miss.
// The lhs that is on its way must also fit L1.
enum {
  LHS_AHEAD = 768 / sizeof(word),
  DST_AHEAD = 256 / sizeof(word),
  PREPACKED_AHEAD = 4096 / sizeof(word)
};

INLINE void fetch_steadily(struct run *run, const void *first, int64_t tile_step,
                           int64_t depth_step) {
  run->fetching = FETCH_STEADILY;
  run->ahead = first;
  run->ahead_tile_step = tile_step * (int64_t)sizeof(word);
  run->ahead_depth_step = depth_step * (int64_t)sizeof(word);
}

// Each tile fetches its share of some columns, at an even pace through its `depth` steps.
INLINE void fetch_by_columns(struct run *run, int64_t depth, const void *first, int64_t share,
                             int64_t length, int64_t stride) {
  const int64_t bytes = sizeof(word);
  const uint32_t steps = share > depth ? 1 : (uint32_t)depth / (uint32_t)share;
  run->fetching = FETCH_BY_COLUMNS;
  run->ahead = first;
  run->ahead_steps = steps;
  run->ahead_depth_step = ((uint32_t)(length * bytes) + steps - 1) / steps;
  run->ahead_jump = stride * bytes - steps * run->ahead_depth_step;
  run->ahead_tile_step = share * stride * bytes;
}

// The `tiles` that use one strip of the rhs share the fetching of the next.
INLINE void fetch_next_strip(const struct product *product, struct run *run, const word *strip,
                             int64_t cols, int64_t tiles) {
  const struct operand *rhs = &product->rhs;
  const word *next = strip + tile_step(rhs, cols);
  const int64_t depth = product->depth;
  const bool by_columns = rhs->tile_stride || rhs->depth_stride == 1;
  const int64_t stride = rhs->tile_stride ? depth : rhs->outer_stride;
  if (by_columns && tiles < cols && depth >= SHALLOW_DEPTH) {
    fetch_by_columns(run, depth, next, (cols + tiles - 1) / tiles, depth, stride);
  } else {
    fetch_steadily(run, next, stride, by_columns ? 1 : rhs->depth_stride);
  }
  if (run->rhs_step) run->ahead_tile_step = run->rhs_step * (int64_t)sizeof(word);
}

// A tile some `rows` further down these columns, or from near their end, at the
// top of the columns that follow them.
INLINE void fetch_later_tile(struct tile_size tile, struct run *run, int64_t tiles, int64_t rows,
                             struct lines columns) {
  const int64_t bytes = sizeof(word);
  const int64_t length = tiles * tile.rows;
  run->fetching = FETCH_LATER_TILE;
  run->ahead = (const char *)(columns.next +
                              at_most((rows + tile.rows - 1) / tile.rows * tile.rows, length));
  run->ahead_tile_step = tile.rows * bytes;
  run->ahead_depth_step = columns.stride * bytes;
  run->ahead_steps = columns.count;
  run->ahead_end = (const char *)(columns.next + length);
  run->ahead_jump = (columns.count * columns.stride - length) * bytes;
}

// Some `tiles` share the fetching of so many steps of a prepacked lhs, which lie in a row. With few
// of them, a line at each step is not enough.
INLINE void fetch_prepacked(struct tile_size tile, const struct product *product, struct run *run,
                            const word *first, int64_t tiles) {
  const int64_t step_bytes = tile.rows * (int64_t)sizeof(word);
  run->fetching = tiles * CACHE_LINE_BYTES >= step_bytes ? FETCH_STEADILY : FETCH_LATER_TILE;
  run->ahead = (const char *)first;
  run->ahead_depth_step = (step_bytes + tiles - 1) / tiles;
  run->ahead_tile_step = run->ahead_depth_step * product->depth;
  run->ahead_steps = product->depth;
  run->ahead_end = NULL;
  run->ahead_jump = run->dst_ahead = 0;
}

// A struct passed by value would be copied with wider loads than its stores. Those wait until every
// earlier store has landed, the last tile's included.
static __attribute__((noinline)) void point_prefetch(struct tile_size tile,
                                                     const struct product *product, struct run *run,
                                                     const struct place *at, int64_t cols,
                                                     int64_t tiles) {
  const int64_t depth = product->depth;
  if (product->prefetch == PREFETCH_LHS) {
    fetch_later_tile(tile, run, tiles, depth > 32 ? LHS_AHEAD / 3 : LHS_AHEAD,
                     (struct lines){at->lhs, product->lhs.depth_stride, depth});
    if (run->rhs_step) run->ahead_tile_step = 0;
    if (at->rhs != product->rhs.data) run->fetching = FETCH_NOTHING;  // the first strip did
  } else if (product->prefetch == PREFETCH_NEXT_LHS && !run->rhs_step) {
    fetch_prepacked(tile, product, run, at->lhs + PREPACKED_AHEAD, 1);
    run->ahead_tile_step = run->lhs_step * (int64_t)sizeof(word);
  } else if (product->prefetch == PREFETCH_DST && !run->rhs_step) {
    fetch_later_tile(tile, run, tiles, DST_AHEAD,
                     (struct lines){at->dst, product->dst_col_stride, cols});
  } else if (product->prefetch == PREFETCH_RHS) {
    fetch_next_strip(product, run, at->rhs, cols, tiles);
    run->dst_ahead = depth < SHALLOW_DEPTH && !run->rhs_step ? DST_AHEAD : tile.rows - 1;
  }
}

// Some strips of one width, and then some of another.
struct strips {
  int64_t count[2], width[2];
};

// As even as the rhs allows, since a narrow strip has too few sums to hide a multiply-add's
// latency.
INLINE struct strips strips_of(const struct product *product, int64_t widest) {
  const int64_t cols = product->cols;
  const int64_t count = (cols + widest - 1) / widest;
  if (product->rhs.tile_stride || count == 1)
    return (struct strips){{count - 1, 1}, {widest, cols - (count - 1) * widest}};
  const int64_t missing = count * widest - cols;
  if (missing <= count) return (struct strips){{count - missing, missing}, {widest, widest - 1}};
  const int64_t width = (uint32_t)cols / (uint32_t)count;
  const int64_t wider = cols - width * count;
  return (struct strips){{wider, count - wider}, {width + 1, width}};
}

// Few rows take wider strips. For two vectors that pays only over several steps.
INLINE struct strips strips_across(struct tile_size tile, const struct product *product,
                                   int64_t rows) {
  if (product->rhs.tile_stride) return strips_of(product, tile.cols);
  if (rows <= LANES) return strips_of(product, widest_for(1));
  if (rows <= 2 * (int64_t)LANES && product->depth >= 12) return strips_of(product, widest_for(2));
  return strips_of(product, tile.cols);
}

// A masked load waits for any masked store that its whole vector overlaps. Taking every other strip
// first keeps the two apart.
INLINE bool reads_over_last_store(const struct product *product) {
  return product->beta != 0 && product->depth <= 4 && !product->prefetch &&
         product->dst_col_stride < (product->rows + LANES - 1) / LANES * LANES;
}

// Keeps one tile of rows in L1, and runs the rhs past it.
INLINE void run_across(struct tile_size tile, const struct product *product, struct run *run,
                       struct place at, int64_t rows) {
  const struct strips strips = strips_across(tile, product, rows);
  if (product->prefetch == PREFETCH_NEXT_LHS && product->lhs.tile_stride) {
    fetch_prepacked(tile, product, run, product->next_lhs, strips.count[0] + strips.count[1]);
  } else if (product->prefetch == PREFETCH_NEXT_LHS) {
    // From the end of its first line, since a line that it shares with this tile is here already.
    const int64_t depth = product->depth;
    const int64_t tiles = strips.count[0] + strips.count[1];
    fetch_by_columns(run, depth, (const word *)product->next_lhs + LINE_WORDS - 1,
                     (depth + tiles - 1) / tiles, tile.rows, product->next_lhs_stride);
    run->dst_ahead = tile.rows;
  }
  UNROLL
  for (int i = 0; i < 2; i++) {
    const int64_t cols = strips.width[i];
    if (!strips.count[i]) continue;
    run->rhs_step = tile_step(&product->rhs, cols);
    run->dst_step = cols * product->dst_col_stride;
    if (product->prefetch) point_prefetch(tile, product, run, &at, cols, 1);
    run_function *const function = function_for(run->fetching, run, rows, cols);
    const int64_t count = strips.count[i];
    const struct place after = {at.lhs, at.rhs + count * run->rhs_step,
                                at.dst + count * run->dst_step};
    if (count > 3 && reads_over_last_store(product)) {
      const struct place second = {at.lhs, at.rhs + run->rhs_step, at.dst + run->dst_step};
      run->rhs_step *= 2;
      run->dst_step *= 2;
      function(product, run, at.lhs, at.rhs, at.dst, (count + 1) / 2);
      function(product, run, second.lhs, second.rhs, second.dst, count / 2);
    } else {
      function(product, run, at.lhs, at.rhs, at.dst, count);
    }
    at = after;
  }
}

INLINE void multiply_across(struct tile_size tile, const struct product *product, struct run *run) {
  struct place at = first_tile(product);
  run->fetching = FETCH_NOTHING;
  run->lhs_step = 0;
  for (int64_t rows = product->rows; rows > 0; rows -= tile.rows) {
    run_across(tile, product, run, at, at_most(rows, tile.rows));
    at.lhs += tile_step(&product->lhs, tile.rows);
    at.dst += tile.rows;
  }
}

// Keeps a strip of the rhs in L1, and runs the lhs past it.
INLINE void multiply_down(struct tile_size tile, const struct product *product, struct run *run) {
  const int64_t whole_tiles = (int64_t)((uint64_t)product->rows / (uint64_t)tile.rows);
  const int64_t whole_rows = whole_tiles * tile.rows;
  const int64_t edge_rows = product->rows - whole_rows;
  const struct strips strips = strips_of(product, tile.cols);
  struct place at = first_tile(product);
  run->fetching = FETCH_NOTHING;
  run->lhs_step = tile_step(&product->lhs, tile.rows);
  run->rhs_step = 0;
  run->dst_step = tile.rows;
  const word *edge_lhs = at.lhs + whole_tiles * run->lhs_step;
  for (int i = 0; i < 2; i++) {
    const int64_t cols = strips.width[i];
    const int64_t rhs_step = tile_step(&product->rhs, cols);
    const int64_t dst_step = cols * product->dst_col_stride;
    for (int64_t left = strips.count[i]; left > 0; left--) {
      if (product->prefetch)
        point_prefetch(tile, product, run, &at, cols, whole_tiles + (edge_rows > 0));
      function_for(run->fetching, run, tile.rows, cols)(product, run, at.lhs, at.rhs, at.dst,
                                                        whole_tiles);
      if (edge_rows)
        function_for(run->fetching, run, edge_rows, cols)(product, run, edge_lhs, at.rhs,
                                                          at.dst + whole_rows, 1);
      at.rhs += rhs_step;
      at.dst += dst_step;
    }
  }
}

INLINE void multiply_and_pack(int vectors, int cols, struct product *product, void *packed) {
  const struct place at = first_tile(product);
  const int64_t width = (int64_t)vectors * LANES;
  struct run run;
  fetch_steadily(&run, at.lhs, 0, 0);
  run.packed = packed;
  run.edge_lanes = (product->rows - 1) % LANES + 1;
  run.dst_ahead = product->prefetch ? width : 0;
  if (product->rows == width) {
    multiply_run((struct tile_shape){vectors, cols, false, FETCH_STEADILY, width}, product, &run,
                 at, 1);
  } else {
    UNROLLED (v, vectors, MOST_VECTORS) {
      if (v == (product->rows - 1) / LANES)
        multiply_run((struct tile_shape){(int)v + 1, cols, true, FETCH_STEADILY, width}, product,
                     &run, at, 1);
    }
  }
  product->lhs = (struct operand){.data = packed, .outer_stride = 1, .depth_stride = width};
  product->rhs.data = at.rhs + tile_step(&product->rhs, cols);
  product->dst = at.dst + cols * product->dst_col_stride;
  product->cols -= cols;
}

typedef void loop_function(const struct product *product, struct run *run);

// In L1 either order will do, and the one with the longer runs makes fewer calls.
INLINE bool goes_across(struct tile_size tile, const struct product *product) {
  enum { IN_L1 = (24 << 10) / sizeof(word) };
  if (product->rows <= tile.rows) return true;
  return !product->prefetch && product->rows * tile.cols < product->cols * tile.rows / 2 &&
         (product->rows + product->depth) * product->cols <= IN_L1;
}

// With one column, every vector is loaded or stored for one multiply-add, and one that straddles
// cache lines costs double. A short first tile aligns the rest: of the lhs if it can, or of dst.
INLINE int64_t head_rows(struct tile_size tile, const struct product *product) {
  const bool by_lhs = product->depth > 2 && product->lhs.depth_stride % LANES == 0;
  if (product->cols > 1 || product->lhs.tile_stride || product->rows < 2 * tile.rows ||
      (!by_lhs && product->depth > 8))
    return 0;
  return (int64_t)(-(uintptr_t)(by_lhs ? product->lhs.data : product->dst) / sizeof(word) % LANES);
}

static __attribute__((noinline)) void multiply_with_head(loop_function *down,
                                                         const struct product *product,
                                                         struct run *run, int64_t head) {
  struct product rest = *product;
  run->edge_lanes = head;
  function_for(FETCH_NOTHING, run, head, 1)(product, run, product->lhs.data, product->rhs.data,
                                            product->dst, 1);
  rest.rows -= head;
  rest.lhs.data = (const word *)rest.lhs.data + head;
  rest.dst = (word *)rest.dst + head;
  run->edge_lanes = edge_lanes_of(&rest);
  down(&rest, run);
}

// The two loops stay out of line, so that a product of one tile pays for neither.
INLINE void multiply(struct tile_size tile, loop_function *down, loop_function *across,
                     const struct product *product) {
  struct run run;
  run.edge_lanes = edge_lanes_of(product);
  const int64_t widest = product->rhs.tile_stride ? tile.cols : MOST_COLS;
  run_function *const one_tile =
      product->rows <= tile.rows && product->cols <= widest && !product->prefetch
          ? function_for(FETCH_NOTHING, &run, product->rows, product->cols)
          : NULL;
  if (one_tile) {
    const struct place at = first_tile(product);
    one_tile(product, &run, at.lhs, at.rhs, at.dst, 1);
  } else if (goes_across(tile, product)) {
    across(product, &run);
  } else if (tile.cols == 1 && head_rows(tile, product)) {
    multiply_with_head(down, product, &run, head_rows(tile, product));
  } else {
    down(product, &run);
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
  void TILES_OF(vectors, cols)(const struct product *product) {                           \
    multiply((struct tile_size){(int64_t)vectors * LANES, cols}, down_##vectors##x##cols, \
             across_##vectors##x##cols, product);                                         \
  }
#define DEFINE_MULTIPLY_AND_PACK(vectors, cols, unused)                                     \
  static void multiply_and_pack_##vectors##x##cols(struct product *product, void *packed) { \
    multiply_and_pack(vectors, cols, product, packed);                                      \
  }
// NOLINTEND(bugprone-macro-parentheses)

EVERY_TILE(DEFINE_MULTIPLY, )
#if !IS_NARROW
EVERY_TILE(DEFINE_MULTIPLY_AND_PACK, )
#endif

#endif
