// Checks a sample's result in higher precision.
#include <complex.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "tests/support/random.h"
#include "tests/support/sample.h"

typedef long double complex exact;

// Past this many multiply-adds, rows are checked as signed sums, which takes quadratic time.
static const double most_work_by_element = 20000;

// One item of a sample.
struct item {
  const struct sample *s;
  int64_t index;
};

static bool complain(const struct item *item, const char *what, int64_t row, int64_t col) {
  const struct sample *s = item->s;
  fprintf(stderr,
          "%" PRId64 "x%" PRId64 "x%" PRId64 " %s %s %s %c%c %s pad %" PRId64
          " alpha %g beta %g prepacked %d%d: wrong %s at %" PRId64 ", %" PRId64 " of item %" PRId64
          " of %" PRId64 "\n",
          s->rows, s->depth, s->cols, elements[s->type].name, routine_names[s->routine],
          triangle_names[s->triangle], "NT"[s->trans_a], "NT"[s->trans_b],
          s -> row_major ? "row" : "col", s->pad, creal(s->alpha), creal(s->beta),
          s->prepacked[LHS], s->prepacked[RHS], what, row, col, item->index, s->items);
  return false;
}

static double complex stored(const struct item *item, const struct matrix *m, int64_t row,
                             int64_t col) {
  return number_formats[m->number].load(m->data, matrix_index(m, item->index, row, col));
}

static exact operand(const struct item *item, enum side side, int64_t row, int64_t col) {
  const double complex value = stored(item, side == LHS ? &item->s->a : &item->s->b, row, col);
  return (item->s->conjugated[side] ? conj(value) : value) - item->s->zero_points[side];
}

// Operands lie between -1 and 1, and rounding errors grow like a random walk.
static bool is_small(const struct sample *s, exact error, int64_t terms) {
  const double tolerance =
      type_operations(s->type) * 2 * ((double)s->depth + 2) * elements[s->type].epsilon;
  return cabs((double complex)error) <= tolerance * sqrt((double)terms);
}

// The part of an element of C that should be alpha A B.
static exact product_part(const struct item *item, int64_t row, int64_t col) {
  const struct sample *s = item->s;
  const exact kept = s->beta == 0 ? 0 : (exact)s->beta * stored(item, &s->c_before, row, col);
  return stored(item, &s->c, row, col) - kept;
}

static bool is_wanted(const struct sample *s, int64_t row, int64_t col) {
  return !s->triangle || (s->triangle == TRIANGLE_LOWER ? row >= col : row <= col);
}

static bool elements_are_right(const struct item *item) {
  const struct sample *s = item->s;
  for (int64_t at = 0; at < s->rows * s->cols; at++) {
    const int64_t row = at % s->rows;
    const int64_t col = at / s->rows;
    if (!is_wanted(s, row, col)) continue;
    exact sum = 0;
    for (int64_t d = 0; d < s->depth && s->alpha != 0; d++)
      sum += operand(item, LHS, row, d) * operand(item, RHS, d, col);
    if (!is_small(s, product_part(item, row, col) - s->alpha * sum, 1))
      return complain(item, "element", row, col);
  }
  return true;
}

static long double sign_of(int64_t col) {
  uint64_t seed = (uint64_t)col;
  return draw_below(&seed, 2) ? 1 : -1;
}

static void add_column(const struct item *item, int64_t col, exact *sums) {
  const long double sign = sign_of(col);
  for (int64_t d = 0; d < item->s->depth; d++) sums[d] += sign * operand(item, RHS, d, col);
}

// A triangle's rows are taken from the shortest, and each has one more column.
static bool row_sums_are_right(const struct item *item) {
  const struct sample *s = item->s;
  exact *b_sums = calloc((size_t)s->depth, sizeof *b_sums);
  if (!b_sums) abort();
  for (int64_t col = 0; !s->triangle && col < s->cols; col++) add_column(item, col, b_sums);
  bool right = true;
  for (int64_t i = 0; i < s->rows && right; i++) {
    const int64_t row = s->triangle == TRIANGLE_UPPER ? s->rows - 1 - i : i;
    if (s->triangle) add_column(item, row, b_sums);
    exact error = 0;
    for (int64_t d = 0; d < s->depth; d++) error += b_sums[d] * operand(item, LHS, row, d);
    error *= s->alpha;
    for (int64_t col = 0; col < s->cols; col++) {
      if (is_wanted(s, row, col)) error -= sign_of(col) * product_part(item, row, col);
    }
    right = is_small(s, error, s->cols) || complain(item, "sum", row, 0);
  }
  free(b_sums);
  return right;
}

static bool the_rest_is_untouched(const struct sample *s) {
  if (!s->c.bytes) return true;
  const int64_t bytes = number_formats[s->c.number].bytes;
  char *restored = sample_copy_result(s);
  for (int64_t line = 0; line < s->items * s->cols; line++) {
    const int64_t item = line / s->cols;
    const int64_t col = line % s->cols;
    for (int64_t row = 0; row < s->rows; row++) {
      const int64_t at = matrix_index(&s->c, item, row, col) * bytes;
      if (is_wanted(s, row, col)) memcpy(restored + at, s->c_before.data + at, (size_t)bytes);
    }
  }
  const bool untouched = memcmp(restored, s->c_before.data, s->c.bytes) == 0;
  free(restored);
  return untouched || complain(&(struct item){s, 0}, "padding", 0, 0);
}

bool sample_is_right(const struct sample *s) {
  const bool small = (double)(s->items * s->rows * s->depth * s->cols) <= most_work_by_element;
  bool right = the_rest_is_untouched(s);
  for (struct item item = {s, 0}; right && item.index < s->items; item.index++)
    right =
        small || s->alpha == 0 || !s->depth ? elements_are_right(&item) : row_sums_are_right(&item);
  return right;
}
