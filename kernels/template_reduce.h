// Sums partial results and writes them to a dst with any strides. Part of template.h.
#ifndef KERNELS_TEMPLATE_REDUCE_H
#define KERNELS_TEMPLATE_REDUCE_H

// Rows written at a time, so that a transposed dst stays in L1 from one column to the next. One
// that is written by whole vectors needs only a cache line of the sums.
enum { REDUCE_ROWS = 64 };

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

// Writes LANES columns of TRANSPOSE_DEPTH rows, to a dst whose rows are contiguous.
INLINE void write_transposed(real *dst, int64_t row_stride, const real *total, int64_t col_stride,
                             real alpha, real beta) {
  const real *column[LANES];
  vec row[TRANSPOSE_DEPTH];
  UNROLL
  for (int lane = 0; lane < LANES; lane++) column[lane] = total + lane * col_stride;
  vec_load_transposed(column, row);
  UNROLL
  for (int r = 0; r < TRANSPOSE_DEPTH; r++, dst += row_stride) {
    vec result = vec_broadcast(alpha) * row[r];
    if (beta != 0) result = result + vec_broadcast(beta) * vec_load(dst);
    vec_store(dst, result);
  }
}

static void write_part(const struct reduction *r, int64_t row, int64_t rows, int64_t col,
                       int64_t cols) {
  const real *total = (const real *)r->parts + row + col * r->part_col_stride;
  real *dst = (real *)r->dst + row * r->dst_row_stride + col * r->dst_col_stride;
  const bool transposes = r->dst_col_stride == 1 && cols == LANES;
  int64_t done = 0;
  for (; transposes && done + TRANSPOSE_DEPTH <= rows; done += TRANSPOSE_DEPTH) {
    write_transposed(dst + done * r->dst_row_stride, r->dst_row_stride, total + done,
                     r->part_col_stride, (real)r->alpha, (real)r->beta);
  }
  for (int64_t c = 0; done < rows && c < cols; c++) {
    write_line(dst + done * r->dst_row_stride + c * r->dst_col_stride, r->dst_row_stride,
               total + done + c * r->part_col_stride, rows - done, (real)r->alpha, (real)r->beta);
  }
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
  const int64_t rows_at_once =
      reduction->dst_col_stride == 1 && reduction->cols >= LANES ? LINE_ELEMENTS : REDUCE_ROWS;
  for (int64_t row = 0; row < reduction->rows; row += rows_at_once) {
    for (int64_t col = 0; col < reduction->cols; col += LANES) {
      write_part(reduction, row, at_most(reduction->rows - row, rows_at_once), col,
                 at_most(reduction->cols - col, LANES));
    }
  }
}

#endif
