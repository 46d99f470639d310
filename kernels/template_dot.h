// The dot-product tile: vectors along the depth on both sides, summed across lanes at the end.
// Part of template.h.
#ifndef KERNELS_TEMPLATE_DOT_H
#define KERNELS_TEMPLATE_DOT_H

enum { DOT_ROWS = 4, LINE_ELEMENTS = CACHE_LINE_BYTES / sizeof(element) };

// The width of the next strip. The last two share what is left, since a very narrow one has too
// few sums to hide the latency of a multiply-add.
INLINE int64_t strip_width(int64_t cols_left, int64_t widest) {
  if (cols_left <= widest) return cols_left;
  return cols_left < 2 * widest ? (cols_left + 1) / 2 : widest;
}

// One strip of the rhs against a run of tiles of the lhs.
struct dot_run {
  const element *lhs, *rhs;
  word *dst;
  int64_t rows;
  int64_t apart, tile_step;  // in rows: within a tile, and from one tile to the next
  // Each cache line of depth prefetches at this offset from every row, then moves it on a step.
  int64_t ahead_bytes, ahead_step_bytes;
};

INLINE void dot_step(int cols, sums sum[DOT_COLS][DOT_ROWS], const element *const lhs[DOT_ROWS],
                     const element *rhs, int64_t rhs_stride, int64_t at, int64_t count) {
  factors column[DOT_COLS];
  UNROLLED (c, cols, DOT_COLS)
    column[c] = factors_of(load_along_depth(RHS, rhs + c * rhs_stride + at, count));
  UNROLL
  for (int r = 0; r < DOT_ROWS; r++) {
    const vec row = load_along_depth(LHS, lhs[r] + at, count);
    UNROLLED (c, cols, DOT_COLS) sum[c][r] = dot_step_sums(sum[c][r], row, column[c]);
  }
}

#if IS_COMPLEX
INLINE void store_dots(const sums sum[DOT_ROWS], word *dst, int64_t row_stride, int64_t rows,
                       const struct product *product) {
  UNROLLED (r, rows, DOT_ROWS) {
    store_word(dst + r * row_stride, sum_of_lanes(sums_total(sum[r], product)), alpha_of(product),
               beta_of(product));
  }
}
#else
INLINE void store_dots(const sums sum[DOT_ROWS], word *dst, int64_t row_stride, int64_t rows,
                       const struct product *product) {
  const bool adds = !is_zero(beta_of(product));
  const word beta = word_times(1, beta_of(product));
  quad dots;
  vec_sum4((vec[]){(vec)sum[0], (vec)sum[1], (vec)sum[2], (vec)sum[3]}, &dots);
  dots *= word_times(1, alpha_of(product));
  if (rows == DOT_ROWS && row_stride == 1) {
    if (adds) dots += beta * *(quad *)dst;
    *(quad *)dst = dots;
    return;
  }
  UNROLL
  for (int64_t r = 0; r < DOT_ROWS; r++) {
    word *out = dst + r * row_stride;
    if (r < rows) *out = adds ? dots[r] + beta * *out : dots[r];
  }
}

// A whole tile of a transposed dst, with beta = 0. Summed in the order of its rows, each row is one
// copy, where store_dots would scatter. Rows shorter than a quad gain nothing.
INLINE void store_dots_by_rows(int cols, sums sum[DOT_COLS][DOT_ROWS], word *dst,
                               int64_t row_stride, word alpha) {
  quad dots[DOT_COLS];
  UNROLLED (q, cols, DOT_COLS) {
    vec four[DOT_ROWS];
    UNROLLED (i, DOT_ROWS, DOT_ROWS) {
      const int64_t place = q * DOT_ROWS + i;
      four[i] = (vec)sum[place % cols][place / cols];
    }
    vec_sum4(four, &dots[q]);
    dots[q] *= alpha;
  }
  UNROLLED (r, DOT_ROWS, DOT_ROWS)
    memcpy(dst + r * row_stride, (word *)dots + r * cols, (size_t)cols * sizeof(word));
}
#endif

INLINE void multiply_dot_tile(int cols, enum prefetch prefetch, const struct product *product,
                              const struct dot_run *run, int64_t row, int64_t rows) {
  const element *lhs[DOT_ROWS] = {run->lhs + row * product->lhs.outer_stride};
  UNROLL
  for (int r = 1; r < DOT_ROWS; r++) {
    lhs[r] =
        lhs[r - 1] + (r < rows ? run->apart * product->lhs.outer_stride : 0);  // or the last again
  }
  const int64_t rhs_stride = product->rhs.outer_stride;
  const int64_t depth = product->depth;
  sums sum[DOT_COLS][DOT_ROWS];
  UNROLLED (i, (int64_t)cols * DOT_ROWS, (int64_t)DOT_COLS * DOT_ROWS)
    sum[i / DOT_ROWS][i % DOT_ROWS] = sums_zero();
  int64_t at = 0;
  for (int64_t ahead = run->ahead_bytes; at + LINE_ELEMENTS <= depth; at += LINE_ELEMENTS) {
    UNROLL
    for (int r = 0; r < DOT_ROWS; r++) {
      if (prefetch == PREFETCH_LHS) __builtin_prefetch((const char *)lhs[r] + ahead);
      if (prefetch == PREFETCH_LHS_INTO_L2) __builtin_prefetch((const char *)lhs[r] + ahead, 0, 2);
    }
    ahead += run->ahead_step_bytes;
    UNROLL
    for (int64_t i = 0; i < LINE_ELEMENTS; i += STEP_ELEMENTS) {
      dot_step(cols, sum, lhs, run->rhs, rhs_stride, at + i, STEP_ELEMENTS);
    }
  }
  for (; at + STEP_ELEMENTS <= depth; at += STEP_ELEMENTS) {
    dot_step(cols, sum, lhs, run->rhs, rhs_stride, at, STEP_ELEMENTS);
  }
  if (at < depth)
    dot_step(cols, sum, lhs, run->rhs, rhs_stride, at, (depth - at) & (STEP_ELEMENTS - 1));
  word *dst = run->dst + row * product->dst_row_stride;
#if !IS_COMPLEX && !IS_NARROW  // in narrow types the extra path slows the loop above
  if (cols >= DOT_ROWS && product->dst_col_stride == 1 && rows == DOT_ROWS &&
      is_zero(beta_of(product))) {
    store_dots_by_rows(cols, sum, dst, run->apart * product->dst_row_stride,
                       word_times(1, alpha_of(product)));
    return;
  }
#endif
  UNROLLED (c, cols, DOT_COLS) {
    store_dots(sum[c], dst + c * product->dst_col_stride, run->apart * product->dst_row_stride,
               rows, product);
  }
}

typedef void dot_function(const struct product *product, const struct dot_run *run);

#define DEFINE_DOT(prefetch, cols)                                                                \
  static void dot_##prefetch##_##cols(const struct product *product, const struct dot_run *run) { \
    for (int64_t row = 0, left = run->rows; left > 0; row += run->tile_step, left -= DOT_ROWS)    \
      multiply_dot_tile(cols, PREFETCH_##prefetch, product, run, row, at_most(left, DOT_ROWS));   \
  }
#define LIST_DOT(prefetch, cols) [PREFETCH_##prefetch][(cols)-1] = dot_##prefetch##_##cols,
#define EVERY_DOT(F) \
  UP_TO(DOT_COLS, F, NONE) UP_TO(DOT_COLS, F, LHS) UP_TO(DOT_COLS, F, LHS_INTO_L2)

EVERY_DOT(DEFINE_DOT)

static dot_function *const dot_functions[][DOT_COLS] = {EVERY_DOT(LIST_DOT)};

// Keeps a tile of the lhs in L1 and runs the rhs past it. The strips share the prefetching of the
// next tile, so that memory stays evenly busy.
INLINE void multiply_dot_rows(const struct product *product, int64_t first, int64_t rows,
                              bool spread) {
  const int64_t lhs_stride = product->lhs.outer_stride;
  const int64_t strips = (product->cols + DOT_COLS - 1) / DOT_COLS;
  const int64_t rows_at_once = strips == 1 ? rows : DOT_ROWS;
  const bool shares = product->prefetch && strips > 1;
  const int64_t share_bytes = shares ? product->depth * (int64_t)sizeof(element) / strips : 0;
  struct dot_run run;
  run.apart = spread ? rows / DOT_ROWS : 1;
  run.tile_step = spread ? 1 : DOT_ROWS;
  run.ahead_step_bytes = shares ? (CACHE_LINE_BYTES + strips - 1) / strips : CACHE_LINE_BYTES;
  for (int64_t row = first, left = rows; left > 0; row += run.tile_step, left -= rows_at_once) {
    run.rows = at_most(left, rows_at_once);
    run.lhs = (const element *)product->lhs.data + row * lhs_stride;
    run.ahead_bytes =
        (left <= DOT_ROWS ? product->depth : run.tile_step * lhs_stride) * (int64_t)sizeof(element);
    for (int64_t col = 0, cols; col < product->cols; col += cols) {
      cols = strip_width(product->cols - col, DOT_COLS);
      run.rhs = (const element *)product->rhs.data + col * product->rhs.outer_stride;
      run.dst =
          (word *)product->dst + row * product->dst_row_stride + col * product->dst_col_stride;
      dot_functions[product->prefetch][cols - 1](product, &run);
      run.ahead_bytes += share_bytes;
    }
  }
}

// From beyond L1, a tile takes its rows from far apart. Each then goes straight on into the next
// tile's, and a few long streams come in faster than many short ones.
static __attribute__((noinline)) void multiply_spread_dots(const struct product *product) {
  const int64_t whole = product->rows / DOT_ROWS * DOT_ROWS;
  multiply_dot_rows(product, 0, whole, true);
  multiply_dot_rows(product, whole, product->rows - whole, false);
}

static void multiply_dot(const struct product *product) {
  enum { PAST_L1 = (48 << 10) / sizeof(element), MANY_ROWS = 32 };
  const bool far =
      product->cols <= at_most(4, DOT_COLS) && product->rows * product->depth > PAST_L1;
  // Short strides also keep the prefetchers from running far into another thread's dst.
  const bool scatters =
      product->dst_row_stride != 1 && product->cols <= DOT_COLS && product->rows >= MANY_ROWS;
  if (far || scatters) {
    multiply_spread_dots(product);
  } else {
    multiply_dot_rows(product, 0, product->rows, false);
  }
}

#endif
