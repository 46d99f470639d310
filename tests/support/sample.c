#include "tests/support/sample.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/support/cblas.h"
#include "tests/support/random.h"

// Past this many multiply-adds, rows are checked as signed sums, which takes quadratic time.
static const double most_work_by_element = 60000;

double matrix_get(const struct matrix *matrix, int64_t row, int64_t col) {
  return elements[matrix->type].load(matrix->data,
                                     row * matrix->row_stride + col * matrix->col_stride);
}

void matrix_set(const struct matrix *matrix, int64_t row, int64_t col, double value) {
  elements[matrix->type].store(matrix->data, row * matrix->row_stride + col * matrix->col_stride,
                               value);
}

static struct matrix matrix_open(const struct sample *sample, int64_t rows, int64_t cols,
                                 bool transposed) {
  const bool by_rows = sample->row_major != transposed;
  const int64_t leading = (by_rows ? cols : rows) + sample->pad;
  struct matrix m = {.type = sample->type,
                     .rows = rows,
                     .cols = cols,
                     .row_stride = by_rows ? leading : 1,
                     .col_stride = by_rows ? 1 : leading,
                     .leading = leading};
  const int64_t count = (rows - 1) * m.row_stride + (cols - 1) * m.col_stride + 1;
  const size_t page = (size_t)getpagesize();
  m.bytes = rows && cols ? (size_t)(count * elements[m.type].bytes) : 0;
  const size_t inner = (m.bytes + page - 1) / page * page;
  m.mapping_bytes = inner + 2 * page;
  m.mapping = mmap(NULL, m.mapping_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (m.mapping == MAP_FAILED) abort();
  if (inner && mprotect(m.mapping + page, inner, PROT_READ | PROT_WRITE) != 0) abort();
  m.data = m.mapping + page + (sample->starts_at_guard ? 0 : inner - m.bytes);
  memset(m.data, 0xff, m.bytes);  // a NaN in both types
  return m;
}

static void randomise(const struct matrix *matrix, uint64_t seed) {
  for (int64_t col = 0; col < matrix->cols; col++) {
    for (int64_t row = 0; row < matrix->rows; row++) {
      matrix_set(matrix, row, col, 2 * draw_unit(&seed) - 1);
    }
  }
}

void sample_open(struct sample *s) {
  s->a = matrix_open(s, s->rows, s->depth, s->trans_a);
  s->b = matrix_open(s, s->depth, s->cols, s->trans_b);
  s->c = matrix_open(s, s->rows, s->cols, false);
  s->c_before = matrix_open(s, s->rows, s->cols, false);
  randomise(&s->a, 1);
  randomise(&s->b, 2);
  if (s->beta != 0) randomise(&s->c_before, 3);
}

void sample_close(struct sample *s) {
  const struct matrix *all[] = {&s->a, &s->b, &s->c, &s->c_before};
  for (int i = 0; i < 4; i++) munmap(all[i]->mapping, all[i]->mapping_bytes);
}

struct sample sample_plain(enum element_type type, int64_t rows, int64_t depth, int64_t cols) {
  return (struct sample){.type = type, .rows = rows, .depth = depth, .cols = cols, .alpha = 1};
}

struct sample sample_random(uint64_t *seed, enum element_type type, int64_t largest,
                            double most_work) {
  static const double scales[] = {1, 0, -0.75, 1, 2.5};
  struct sample s = {.type = type};
  double widest_face;
  do {
    s.rows = draw_size(seed, largest);
    s.depth = draw_size(seed, largest);
    s.cols = draw_size(seed, largest);
    widest_face = (double)(s.rows * s.depth + s.depth * s.cols + s.rows * s.cols);
  } while ((double)(s.rows * s.depth * s.cols) > most_work || widest_face > most_work / 16);
  s.row_major = draw_below(seed, 2);
  s.trans_a = draw_below(seed, 2);
  s.trans_b = draw_below(seed, 2);
  s.starts_at_guard = draw_below(seed, 2);
  s.pad = draw_below(seed, 2) ? 0 : draw_below(seed, 19);
  s.alpha = scales[2 + draw_below(seed, 3)];
  s.beta = scales[draw_below(seed, 3)];
  return s;
}

#define ARGUMENTS(integer, real)                                                         \
  (layout, trans_a, trans_b, (integer)s->rows, (integer)s->cols, (integer)s->depth,      \
   (real)s->alpha, a, (integer)s->a.leading, b, (integer)s->b.leading, (real)s->beta, c, \
   (integer)s->c.leading)

#ifdef THROUGH_CBLAS
#define MULTIPLY(routine, real) (cblas_##routine ARGUMENTS(int, real), GEMMSCOPE_OK)
#else
#define MULTIPLY(routine, real) gemmscope_##routine ARGUMENTS(int64_t, real)
#endif

gemmscope_status sample_run(const struct sample *s) {
  const int layout = s->row_major ? GEMMSCOPE_ROW_MAJOR : GEMMSCOPE_COL_MAJOR;
  const int trans_a = s->trans_a ? GEMMSCOPE_TRANS : GEMMSCOPE_NO_TRANS;
  const int trans_b = s->trans_b ? GEMMSCOPE_TRANS : GEMMSCOPE_NO_TRANS;
  const void *a = s->a.data;
  const void *b = s->b.data;
  void *c = memcpy(s->c.data, s->c_before.data, s->c.bytes);
  if (s->type == TYPE_F32) return MULTIPLY(sgemm, float);
  return MULTIPLY(dgemm, double);
}

void *sample_copy_result(const struct sample *s) {
  void *copy = malloc(s->c.bytes);
  if (!copy) abort();
  return memcpy(copy, s->c.data, s->c.bytes);
}

static bool complain(const struct sample *s, const char *what, int64_t row, int64_t col) {
  fprintf(stderr,
          "%" PRId64 "x%" PRId64 "x%" PRId64 " %s %c%c %s pad %" PRId64
          " alpha %g beta %g: wrong %s at %" PRId64 ", %" PRId64 "\n",
          s->rows, s->depth, s->cols, elements[s->type].name, "NT"[s->trans_a], "NT"[s->trans_b],
          s -> row_major ? "row" : "col", s->pad, s->alpha, s->beta, what, row, col);
  return false;
}

// Operands lie between -1 and 1, and rounding errors grow like a random walk.
static long double tolerance(const struct sample *s) {
  return 4 * ((long double)s->depth + 2) * elements[s->type].epsilon;
}

// The part of an element of C that should be alpha A B.
static long double product_part(const struct sample *s, int64_t row, int64_t col) {
  const long double kept =
      s->beta == 0 ? 0 : (long double)s->beta * matrix_get(&s->c_before, row, col);
  return matrix_get(&s->c, row, col) - kept;
}

static bool elements_are_right(const struct sample *s) {
  for (int64_t row = 0; row < s->rows; row++) {
    for (int64_t col = 0; col < s->cols; col++) {
      long double sum = 0;
      for (int64_t d = 0; d < s->depth && s->alpha != 0; d++) {
        sum += (long double)matrix_get(&s->a, row, d) * matrix_get(&s->b, d, col);
      }
      const long double error = fabsl(product_part(s, row, col) - s->alpha * sum);
      if (!(error <= tolerance(s))) return complain(s, "element", row, col);
    }
  }
  return true;
}

static long double sign_of(int64_t col) {
  uint64_t seed = (uint64_t)col;
  return draw_below(&seed, 2) ? 1 : -1;
}

static bool row_sums_are_right(const struct sample *s) {
  long double *b_sums = calloc((size_t)s->depth, sizeof *b_sums);
  if (!b_sums) abort();
  for (int64_t col = 0; col < s->cols; col++) {
    const long double sign = sign_of(col);
    for (int64_t d = 0; d < s->depth; d++) b_sums[d] += sign * matrix_get(&s->b, d, col);
  }
  bool right = true;
  for (int64_t row = 0; row < s->rows && right; row++) {
    long double error = 0;
    for (int64_t d = 0; d < s->depth; d++) error += b_sums[d] * matrix_get(&s->a, row, d);
    error *= s->alpha;
    for (int64_t col = 0; col < s->cols; col++) error -= sign_of(col) * product_part(s, row, col);
    right = fabsl(error) <= tolerance(s) * sqrt((double)s->cols) || complain(s, "sum", row, 0);
  }
  free(b_sums);
  return right;
}

static bool padding_is_untouched(const struct sample *s) {
  const size_t line = (size_t)(s->c.leading * elements[s->type].bytes);
  const size_t padding = (size_t)(s->pad * elements[s->type].bytes);
  for (size_t end = line; padding && end <= s->c.bytes; end += line) {
    if (memcmp(s->c.data + end - padding, s->c_before.data + end - padding, padding) != 0) {
      return complain(s, "padding", (int64_t)end, 0);
    }
  }
  return true;
}

bool sample_is_right(const struct sample *s) {
  const bool small = (double)(s->rows * s->depth * s->cols) <= most_work_by_element;
  return padding_is_untouched(s) && (small ? elements_are_right(s) : row_sums_are_right(s));
}

bool sample_passes(struct sample sample) {
  sample_open(&sample);
  const bool passes = sample_run(&sample) == GEMMSCOPE_OK && sample_is_right(&sample);
  sample_close(&sample);
  return passes;
}
