// Sums partial results and writes them to a dst with any strides. Part of template.h.
#ifndef KERNELS_TEMPLATE_REDUCE_H
#define KERNELS_TEMPLATE_REDUCE_H

#include <math.h>

INLINE void add_line(word *total, const word *part, int64_t count) {
  int64_t i = 0;
  for (; i + LANES <= count; i += LANES)
    vec_store(total + i, PLUS(vec_load(total + i), vec_load(part + i)));
  for (; i < count; i++) total[i] += part[i];
}

INLINE struct scalar reduction_alpha(const struct reduction *r) {
  return (struct scalar){r->alpha, r->alpha_imaginary};
}

INLINE struct scalar reduction_beta(const struct reduction *r) {
  return (struct scalar){r->beta, r->beta_imaginary};
}

INLINE void write_line(word *dst, int64_t stride, const word *total, int64_t count,
                       struct scalar alpha, struct scalar beta) {
  if (is_zero(beta)) {
    for (int64_t i = 0; i < count; i++)
      store_word(dst + i * stride, total[i], alpha, (struct scalar){0});
  } else {
    for (int64_t i = 0; i < count; i++) store_word(dst + i * stride, total[i], alpha, beta);
  }
}

static void scale(const struct reduction *reduction) {
  const struct scalar beta = reduction_beta(reduction);
  for (int64_t col = 0; col < reduction->cols; col++) {
    word *dst = (word *)reduction->dst + col * reduction->dst_col_stride;
    for (int64_t row = 0; row < reduction->rows; row++, dst += reduction->dst_row_stride) {
      *dst = is_zero(beta) ? (word){0} : word_times(*dst, beta);
    }
  }
}

// Writes up to LANES columns of up to TRANSPOSE_DEPTH rows. All are read before any is written,
// since a load that overlaps a masked store waits for it.
INLINE void write_transposed(const struct reduction *r, int64_t row, int64_t rows, int64_t col,
                             int64_t cols) {
  const word *total = (const word *)r->parts + row + col * r->part_col_stride;
  const int64_t stride = r->dst_row_stride;
  word *dst = (word *)r->dst + row * stride + col;
  const vec_edge edge = vec_edge_of(cols);
  vec line[TRANSPOSE_DEPTH];
  vec_load_transposed((struct lines){total, r->part_col_stride, cols}, rows, line);
  if (!is_one(reduction_alpha(r))) {
    UNROLLED (i, rows, TRANSPOSE_DEPTH) line[i] = vec_times(line[i], reduction_alpha(r));
  }
  const struct scalar beta = reduction_beta(r);
  if (!is_zero(beta)) {
    UNROLLED (i, rows, TRANSPOSE_DEPTH) {
      const word *p = dst + i * stride;
      const vec old = cols == LANES ? vec_load(p) : vec_load_edge(p, edge, (real)NAN);
      line[i] = PLUS(line[i], IS_COMPLEX && is_one(beta) ? old : vec_times(old, beta));
    }
  }
  UNROLLED (i, rows, TRANSPOSE_DEPTH) {
    // These streams are too short for the hardware to follow.
    if (cols == LANES) __builtin_prefetch(dst + (i + TRANSPOSE_DEPTH) * stride, 1);
    if (cols == LANES) {
      vec_store(dst + i * stride, line[i]);
    } else {
      vec_store_edge(dst + i * stride, line[i], edge);
    }
  }
}

INLINE void write_rows(const struct reduction *r, int64_t row, int64_t rows) {
  int64_t col = 0;
  for (; col + LANES <= r->cols; col += LANES) write_transposed(r, row, rows, col, LANES);
  if (col < r->cols) write_transposed(r, row, rows, col, r->cols - col);
}

static void reduce(const struct reduction *reduction) {
  if (reduction->count == 0) {
    scale(reduction);
    return;
  }
  for (int64_t col = 0; reduction->count > 1 && col < reduction->cols; col++) {
    word *total = (word *)reduction->parts + col * reduction->part_col_stride;
    for (int64_t part = 1; part < reduction->count; part++) {
      add_line(total, total + part * reduction->part_stride, reduction->rows);
    }
  }
  const struct reduction r = *reduction;  // which no store can then change
  if (r.dst_row_stride != 1 && r.cols > 2) {
    int64_t row = 0;
    for (; row + TRANSPOSE_DEPTH <= r.rows; row += TRANSPOSE_DEPTH)
      write_rows(&r, row, TRANSPOSE_DEPTH);
    if (row < r.rows) write_rows(&r, row, r.rows - row);
    return;
  }
  for (int64_t col = 0; col < r.cols; col++) {
    write_line((word *)r.dst + col * r.dst_col_stride, r.dst_row_stride,
               (const word *)r.parts + col * r.part_col_stride, r.rows, reduction_alpha(&r),
               reduction_beta(&r));
  }
}

#endif
