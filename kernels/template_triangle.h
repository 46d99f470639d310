// A product that is wanted in only one triangle of dst, by any kernel. Tiles that cross the
// diagonal go by way of the stack, and get the same bits as if they had not. Part of template.h.
#ifndef KERNELS_TEMPLATE_TRIANGLE_H
#define KERNELS_TEMPLATE_TRIANGLE_H

#include "kernels/template_reduce.h"
#include "kernels/template_tile.h"

// Columns go in bands. One that crosses the diagonal does so within a band's width and a tile. Any
// tile taller than the usual one is only for one or two columns, and so as many rows.
enum {
  WIDEST_BAND = LANES > MOST_COLS ? LANES : MOST_COLS,
  TALLEST_CROSSING = (WIDEST_BAND + LANES - 1) / LANES * LANES + LANES + USUAL_ROWS,
};

struct range {
  int64_t first, end;
};

struct clipping {
  const struct kernel *kernel;
  const struct product *whole;
  int64_t below;
  struct product part;
};

INLINE int64_t round_down(int64_t value, int64_t to) { return (uint32_t)value / (uint32_t)to * to; }

INLINE const word *operand_at(const struct clipping *c, enum side side, int64_t outer) {
  const struct operand *operand = &c->whole->operands[side];
  if (!operand->tile_stride) return (const word *)operand->data + outer * operand->outer_stride;
  const uint32_t width = (uint32_t)c->kernel->strip_width[side];
  return (const word *)operand->data + (uint32_t)outer / width * operand->tile_stride +
         (uint32_t)outer % width;
}

// Rows that start within a packed strip of the lhs end with it, and the rest follow apart.
INLINE void multiply_rows(struct clipping *c, struct range rows, word *dst) {
  const int64_t width = c->kernel->strip_width[LHS];
  while (rows.first < rows.end) {
    const int64_t within =
        c->whole->lhs.tile_stride ? rows.first - round_down(rows.first, width) : 0;
    c->part.rows = within ? at_most(rows.end - rows.first, width - within) : rows.end - rows.first;
    c->part.lhs.data = operand_at(c, LHS, rows.first);
    c->part.dst = dst;
    c->kernel->multiply(&c->part);
    rows.first += c->part.rows;
    dst += c->part.rows;
  }
}

INLINE void aim_at_columns(struct clipping *c, struct range cols) {
  c->part.cols = cols.end - cols.first;
  c->part.rhs.data = operand_at(c, RHS, cols.first);
}

INLINE void multiply_inside(struct clipping *c, struct range rows, int64_t col) {
  const struct product *whole = c->whole;
  c->part.dst_col_stride = whole->dst_col_stride;
  c->part.alpha = whole->alpha;
  c->part.beta = whole->beta;
  c->part.prefetch = whole->prefetch;
  multiply_rows(c, rows, (word *)whole->dst + rows.first + col * whole->dst_col_stride);
}

// As a tile stores its sums.
INLINE void store_column(const struct product *whole, word *dst, const word *column, int64_t rows) {
  sums sum[MOST_COLS][MOST_VECTORS];
  for (; rows > 0; rows -= LANES, dst += LANES, column += LANES) {
    const vec_edge edge = vec_edge_of(at_most(rows, LANES));
    sum[0][0] = vec_load_edge(column, edge, (real)NAN);
    store_tile((struct tile_shape){.vectors = 1, .cols = 1, .ragged = true}, sum, whole, dst, 0,
               edge);
  }
}

INLINE void multiply_crossing(struct clipping *c, struct range rows, struct range cols) {
  const struct product *whole = c->whole;
  _Alignas(vec) word crossing[WIDEST_BAND * TALLEST_CROSSING];
  c->part.dst_col_stride = TALLEST_CROSSING;
  c->part.alpha = 1;
  c->part.beta = 0;
  c->part.prefetch = PREFETCH_NONE;
  multiply_rows(c, rows, crossing);
  const bool is_lower = whole->triangle == TRIANGLE_LOWER;
  for (int64_t col = cols.first; col < cols.end; col++) {
    const int64_t first = is_lower ? at_least(col - c->below, rows.first) : rows.first;
    const int64_t end = is_lower ? rows.end : at_most(col - c->below + 1, rows.end);
    word *dst = (word *)whole->dst + first + col * whole->dst_col_stride;
    const word *column = crossing + (col - cols.first) * TALLEST_CROSSING + first - rows.first;
    if (c->kernel->family == FAMILY_DOT) {
      write_line(dst, 1, column, end - first, alpha_of(whole), beta_of(whole));
    } else {
      store_column(whole, dst, column, end - first);
    }
  }
}

// Cuts fall on whole vectors or dot tiles, and where they can, on whole tiles.
INLINE void multiply_band(struct clipping *c, struct range cols) {
  const int64_t rows = c->whole->rows;
  const int64_t tile = c->kernel->tile[LHS];
  const int64_t unit = at_most(tile, LANES);
  const struct range diagonal = {at_least(cols.first - c->below, 0), cols.end - c->below};
  const bool is_lower = c->whole->triangle == TRIANGLE_LOWER;
  struct range crossing = {round_down(at_most(diagonal.first, rows), is_lower ? unit : tile),
                           round_down(diagonal.end + unit - 1, unit)};
  if (is_lower) {
    const int64_t origin = c->whole->lhs.tile_stride ? 0 : crossing.first;
    crossing.end = origin + round_down(at_least(diagonal.end - origin, 0) + tile - 1, tile);
  }
  crossing.end = at_most(crossing.end, rows);
  aim_at_columns(c, cols);
  if (!is_lower) multiply_inside(c, (struct range){0, crossing.first}, cols.first);
  multiply_crossing(c, crossing, cols);
  if (is_lower) multiply_inside(c, (struct range){crossing.end, rows}, cols.first);
}

// Narrow bands waste less on the diagonal, and whole strips read a large lhs less often.
INLINE int64_t band_width(const struct kernel *kernel, const struct product *product) {
  enum { MANY_COLS = 128, FEWEST = 8 };
  if (product->rhs.tile_stride || kernel->family == FAMILY_DOT) return kernel->tile[RHS];
  const bool is_widest = product->cols <= MOST_COLS || product->cols > MANY_COLS;
  return at_least(LANES, is_widest ? MOST_COLS : FEWEST);
}

static void multiply_triangle(const struct kernel *kernel, const struct product *product,
                              int64_t below) {
  struct clipping c;
  c.kernel = kernel;
  c.whole = product;
  c.below = below;
  c.part.depth = product->depth;
  c.part.dst_row_stride = 1;
  operand_point(&c.part.lhs, NULL, &product->lhs);
  operand_point(&c.part.rhs, NULL, &product->rhs);
  const int64_t cols = product->cols;
  const int64_t band = band_width(kernel, product);
  const int64_t first = at_most(at_least(below, 0), cols);
  const int64_t end = at_most(at_least(below + product->rows, 0), cols);
  int64_t col = first == cols ? cols : first - first % band;
  const struct range before = {0, col};
  for (; col < end; col += band) multiply_band(&c, (struct range){col, at_most(col + band, cols)});
  const struct range inside =
      product->triangle == TRIANGLE_LOWER ? before : (struct range){col, cols};
  if (inside.first >= inside.end) return;
  aim_at_columns(&c, inside);
  multiply_inside(&c, (struct range){0, product->rows}, inside.first);
}

#endif
