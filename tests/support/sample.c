// Makes samples, and runs them.
#include "tests/support/sample.h"

#include <complex.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/support/cblas.h"
#include "tests/support/random.h"

int64_t matrix_index(const struct matrix *m, int64_t item, int64_t row, int64_t col) {
  return item * m->batch_stride + (m->row_stride < 0 ? row + 1 - m->rows : row) * m->row_stride +
         col * m->col_stride;
}

double complex matrix_get(const struct matrix *m, int64_t row, int64_t col) {
  return number_formats[m->number].load(m->data, matrix_index(m, 0, row, col));
}

void matrix_set(const struct matrix *m, int64_t row, int64_t col, double complex value) {
  number_formats[m->number].store(m->data, matrix_index(m, 0, row, col), value);
}

void matrix_fill(const struct matrix *m, double complex value) {
  for (int64_t at = 0; at < m->rows * m->cols; at++)
    matrix_set(m, at % m->rows, at / m->rows, value);
}

static void map_between_guards(struct matrix *m, bool starts_at_guard) {
  const size_t page = (size_t)getpagesize();
  const size_t inner = (m->bytes + page - 1) / page * page;
  m->mapping_bytes = inner + 2 * page;
  m->mapping = mmap(NULL, m->mapping_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (m->mapping == MAP_FAILED) abort();
  if (inner && mprotect(m->mapping + page, inner, PROT_READ | PROT_WRITE) != 0) abort();
  m->data = m->mapping + page + (starts_at_guard ? 0 : inner - m->bytes);
  memset(m->data, 0xff, m->bytes);  // a NaN in every floating-point type
}

static struct matrix matrix_open(const struct sample *s, enum side side, bool is_random) {
  struct matrix m = {.number = elements[s->type].numbers[side],
                     .rows = side == RHS ? s->depth : s->rows,
                     .cols = side == LHS ? s->depth : s->cols};
  const bool is_vector = s->routine == ROUTINE_GEMV && side != LHS;
  const bool by_rows =
      is_vector || s->row_major != (side == LHS ? s->trans_a : side == RHS && s->trans_b);
  m.leading = is_vector ? s->increments[side == DST] : (by_rows ? m.cols : m.rows) + s->pad;
  m.row_stride = by_rows ? m.leading : 1;
  m.col_stride = by_rows ? 1 : m.leading;
  const int64_t items = side != DST && s->shared[side] ? 1 : s->items;
  m.batch_stride = items == 1 ? 0 : m.leading * (by_rows ? m.rows : m.cols) + s->gap;
  const int64_t count = (items - 1) * m.batch_stride + (m.rows - 1) * llabs(m.row_stride) +
                        (m.cols - 1) * m.col_stride + 1;
  const struct number_format *format = &number_formats[m.number];
  m.bytes = m.rows && m.cols ? (size_t)(count * format->bytes) : 0;
  map_between_guards(&m, s->starts_at_guard);
  uint64_t seed = side + 1;
  for (int64_t line = 0; is_random && line < items * m.cols; line++) {
    for (int64_t row = 0; row < m.rows; row++) {
      double complex value =
          format->most ? (double)draw_below(&seed, 256) : 2 * draw_unit(&seed) - 1;
      if (format->is_complex) value += (2 * draw_unit(&seed) - 1) * I;
      format->store(m.data, matrix_index(&m, line / m.cols, row, line % m.cols), value);
    }
  }
  return m;
}

void sample_open(struct sample *s) {
  if (s->routine) s->cols = s->routine == ROUTINE_GEMV ? 1 : s->rows;
  if (type_is_integer(s->type)) s->beta = s->beta != 0;
  s->a = matrix_open(s, LHS, true);
  if (s->routine == ROUTINE_SYRK) {
    s->b = (struct matrix){s->a.number,     s->depth,        s->rows,
                           s->a.col_stride, s->a.row_stride, .data = s->a.data};
  } else {
    s->b = matrix_open(s, RHS, true);
  }
  s->c = matrix_open(s, DST, false);
  s->c_before = matrix_open(s, DST, s->beta != 0);
}

void sample_close(struct sample *s) {
  const struct matrix *all[] = {&s->a, &s->b, &s->c, &s->c_before};
  for (int i = 0; i < 4; i++) {
    if (all[i]->mapping) munmap(all[i]->mapping, all[i]->mapping_bytes);
  }
}

struct sample sample_plain(enum element_type type, int64_t rows, int64_t depth, int64_t cols) {
  return (struct sample){.type = type,
                         .rows = rows,
                         .depth = depth,
                         .cols = cols,
                         .alpha = 1,
                         .increments = {1, 1},
                         .items = 1};
}

static void draw_refinements(uint64_t *seed, struct sample *s) {
  for (enum side side = LHS; side < SIDES; side++) {
    s->conjugated[side] = draw_below(seed, 2);
    if (type_is_integer(s->type) && draw_below(seed, 2))
      s->zero_points[side] = type_format(s->type, side)->least + (int32_t)draw_below(seed, 256);
  }
  if (type_is_integer(s->type)) s->alpha = 1;
  if (!type_is_complex(s->type)) return;
  s->alpha += (double)draw_below(seed, 2) * 0.5 * I;
  s->beta -= (double)draw_below(seed, 2) * 0.25 * I;
}

struct sample sample_random(uint64_t *seed, enum element_type type, int64_t largest,
                            double most_work) {
  static const double scales[] = {1, 0, -0.75, 1, 2.5};
  struct sample s = sample_plain(type, 0, 0, 0);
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
  s.through_blas = draw_below(seed, 2);
  if (!type_is_real(type)) draw_refinements(seed, &s);
  return s;
}

static int layout_of(const struct sample *s) {
  return s->row_major ? GEMMSCOPE_ROW_MAJOR : GEMMSCOPE_COL_MAJOR;
}

static int flag_of(const struct sample *s, enum side side) {
  const bool transposed = side == LHS ? s->trans_a : s->trans_b;
  if (s->conjugated[side]) return transposed ? GEMMSCOPE_CONJ_TRANS : CBLAS_CONJ_NO_TRANS;
  return transposed ? GEMMSCOPE_TRANS : GEMMSCOPE_NO_TRANS;
}

// Calls the type's own cblas_?ROUTINE with ARGUMENTS(alpha, beta).
#define CALL_REAL(routine, ARGUMENTS)                                                \
  (s->type == TYPE_F32 ? cblas_s##routine ARGUMENTS((float)s->alpha, (float)s->beta) \
                       : cblas_d##routine ARGUMENTS((double)s->alpha, (double)s->beta))
#define CALL_ANY(routine, ARGUMENTS)                                                               \
  (type_is_real(s->type)  ? CALL_REAL(routine, ARGUMENTS)                                          \
   : s->type == TYPE_CF64 ? cblas_z##routine ARGUMENTS(&s->alpha, &s->beta)                        \
                          : cblas_c##routine ARGUMENTS((float complex[]){(float complex)s->alpha}, \
                                                       (float complex[]){(float complex)s->beta}))

#define FLAGS_AND_SIZES \
  layout_of(s), flag_of(s, LHS), flag_of(s, RHS), (int)s->rows, (int)s->cols, (int)s->depth
#define MATRIX(m) (void *)s->m.data, (int)s->m.leading
#define GEMM(alpha, beta) (FLAGS_AND_SIZES, alpha, MATRIX(a), MATRIX(b), beta, MATRIX(c))
#define STRIDED(alpha, beta)                                                                     \
  (FLAGS_AND_SIZES, alpha, MATRIX(a), (int)s->a.batch_stride, MATRIX(b), (int)s->b.batch_stride, \
   beta, MATRIX(c), (int)s->c.batch_stride, (int)s->items)
#define GEMV(alpha, beta)                                                 \
  (layout_of(s), flag_of(s, LHS), (int)(s->trans_a ? s->depth : s->rows), \
   (int)(s->trans_a ? s->rows : s->depth), alpha, MATRIX(a), MATRIX(b), beta, MATRIX(c))
#define SYRK(alpha, beta)                                                                    \
  (layout_of(s), s->triangle == TRIANGLE_UPPER ? CBLAS_UPPER : CBLAS_LOWER, flag_of(s, LHS), \
   (int)s->rows, (int)s->depth, alpha, MATRIX(a), beta, MATRIX(c))

// In two groups of the same shape.
static void run_by_lists(const struct sample *s) {
  const struct matrix *matrices[MATRICES] = {&s->a, &s->b, &s->c};
  void **lists = calloc((size_t)(MATRICES * s->items), sizeof *lists);
  if (!lists) abort();
  for (int64_t i = 0; i < MATRICES * s->items; i++) {
    const struct matrix *m = matrices[i / s->items];
    const int64_t at = i % s->items;
    const int64_t item = s->batching == BY_SHUFFLED_LISTS && (at ^ 1) < s->items ? at ^ 1 : at;
    lists[i] = m->data + item * m->batch_stride * number_formats[m->number].bytes;
  }
  double complex alphas[2];
  double complex betas[2];
  for (int group = 0; group < 2; group++) {
    type_format(s->type, DST)->store(alphas, group, s->alpha);
    type_format(s->type, DST)->store(betas, group, s->beta);
  }
#define BOTH(value) \
  (const int[]) { (int)(value), (int)(value) }
  static __typeof__(cblas_sgemm_batch) *const routines[] = {cblas_sgemm_batch, cblas_dgemm_batch,
                                                            cblas_cgemm_batch, cblas_zgemm_batch};
  routines[s->type](layout_of(s), BOTH(flag_of(s, LHS)), BOTH(flag_of(s, RHS)), BOTH(s->rows),
                    BOTH(s->cols), BOTH(s->depth), alphas, lists, BOTH(s->a.leading),
                    lists + s->items, BOTH(s->b.leading), betas, lists + 2 * s->items,
                    BOTH(s->c.leading), 2,
                    (const int[]){(int)(s->items / 3), (int)(s->items - s->items / 3)});
  free(lists);
}

static void run_through_blas(const struct sample *s) {
  if (s->routine == ROUTINE_GEMV) {
    CALL_REAL(gemv, GEMV);
  } else if (s->routine == ROUTINE_SYRK) {
    CALL_REAL(syrk, SYRK);
  } else if (s->batching != BY_STRIDES) {
    run_by_lists(s);
  } else if (s->items > 1) {
    CALL_ANY(gemm_batch_strided, STRIDED);
  } else {
    CALL_ANY(gemm, GEMM);
  }
}

static gemmscope_status run_by_matrices(const struct sample *s) {
  const struct matrix *given[MATRICES] = {&s->a, &s->b, &s->c};
  gemmscope_matrix matrices[MATRICES];
  gemmscope_packed *packed[SIDES] = {NULL, NULL};
  for (enum side side = LHS; side < MATRICES; side++) {
    const struct matrix *m = given[side];
    matrices[side] = (gemmscope_matrix){(gemmscope_type)m->number,
                                        m->data,
                                        m->rows,
                                        m->cols,
                                        m->row_stride,
                                        m->col_stride,
                                        m->batch_stride};
    if (side == DST) break;
    matrices[side].zero_point = s->zero_points[side];
    matrices[side].conjugate = s->conjugated[side];
    if (!s->prepacked[side]) continue;
    if (gemmscope_pack(&matrices[side], (gemmscope_side)side, &packed[side])) abort();
    matrices[side].packed = packed[side];
    matrices[side].data = NULL;
  }
  const gemmscope_options options = {
      {creal(s->alpha), cimag(s->alpha)}, {creal(s->beta), cimag(s->beta)}, s->items};
  const gemmscope_status status =
      gemmscope_multiply(&matrices[LHS], &matrices[RHS], &matrices[DST], &options);
  gemmscope_packed_free(packed[LHS]);
  gemmscope_packed_free(packed[RHS]);
  return status;
}

gemmscope_status sample_run(const struct sample *s) {
  memcpy(s->c.data, s->c_before.data, s->c.bytes);
  if (type_is_narrow(s->type) || s->prepacked[LHS] || s->prepacked[RHS]) return run_by_matrices(s);
  if (THROUGH_CBLAS || s->through_blas || s->routine || s->batching != BY_STRIDES) {
    run_through_blas(s);
    return GEMMSCOPE_OK;
  }
  if (!type_is_real(s->type) || s->items > 1 || s->starts_at_guard) return run_by_matrices(s);
  return s->type == TYPE_F32 ? gemmscope_sgemm GEMM((float)s->alpha, (float)s->beta)
                             : gemmscope_dgemm GEMM((double)s->alpha, (double)s->beta);
}

void *sample_copy_result(const struct sample *s) {
  void *copy = malloc(s->c.bytes);
  if (!copy) abort();
  return memcpy(copy, s->c.data, s->c.bytes);
}

bool sample_passes(struct sample sample) {
  sample_open(&sample);
  const bool passes = sample_run(&sample) == GEMMSCOPE_OK && sample_is_right(&sample);
  sample_close(&sample);
  return passes;
}
