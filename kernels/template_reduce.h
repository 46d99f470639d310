// Sums partial results and writes them to a dst with any strides. Part of template.h.
#ifndef KERNELS_TEMPLATE_REDUCE_H
#define KERNELS_TEMPLATE_REDUCE_H

INLINE void add_line(real *total, const real *part, int64_t count) {
  int64_t i = 0;
  for (; i + LANES <= count; i += LANES)
    vec_store(total + i, vec_load(total + i) + vec_load(part + i));
  for (; i < count; i++) total[i] += part[i];
}

INLINE void write_line(real *dst, int64_t stride, const real *total, int64_t count, real alpha,
                       real beta) {
  if (beta == 0) {
    for (int64_t i = 0; i < count; i++) dst[i * stride] = alpha * total[i];
  } else {
    for (int64_t i = 0; i < count; i++) dst[i * stride] = alpha * total[i] + beta * dst[i * stride];
  }
}

static void scale(const struct reduction *reduction) {
  const real beta = (real)reduction->beta;
  for (int64_t col = 0; col < reduction->cols; col++) {
    real *dst = (real *)reduction->dst + col * reduction->dst_col_stride;
    for (int64_t row = 0; row < reduction->rows; row++, dst += reduction->dst_row_stride) {
      *dst = beta == 0 ? 0 : beta * *dst;
    }
  }
}

// Writes up to LANES columns of up to TRANSPOSE_DEPTH rows. All are read before any is written,
// since a load that overlaps a masked store waits for it.
INLINE void write_transposed(const struct reduction *r, int64_t row, int64_t rows, int64_t col,
                             int64_t cols) {
  const real *total = (const real *)r->parts + row + col * r->part_col_stride;
  const int64_t stride = r->dst_row_stride;
  real *dst = (real *)r->dst + row * stride + col;
  const vec_edge edge = vec_edge_of(cols);
  vec line[TRANSPOSE_DEPTH];
  vec_load_transposed((struct lines){total, r->part_col_stride, cols}, rows, line);
  if (r->alpha != 1) {
    UNROLLED (i, rows, TRANSPOSE_DEPTH) line[i] = vec_broadcast((real)r->alpha) * line[i];
  }
  if (r->beta != 0) {
    UNROLLED (i, rows, TRANSPOSE_DEPTH) {
      const real *old = dst + i * stride;
      line[i] = line[i] + vec_broadcast((real)r->beta) *
                              (cols == LANES ? vec_load(old) : vec_load_edge(old, edge, (real)NAN));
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
    real *total = (real *)reduction->parts + col * reduction->part_col_stride;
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
    write_line((real *)r.dst + col * r.dst_col_stride, r.dst_row_stride,
               (const real *)r.parts + col * r.part_col_stride, r.rows, (real)r.alpha,
               (real)r.beta);
  }
}

#endif
