// gemmscope_multiply and prepacking: from matrices that describe themselves to a task.
#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "gemm/entry.h"

static_assert((int)GEMMSCOPE_F32 == NUMBER_F32 && (int)GEMMSCOPE_I32 == NUMBER_I32,
              "the API's types are the engine's numbers");

struct gemmscope_packed {
  gemmscope_matrix matrix;  // as it was given, but for its data
  gemmscope_side side;
  struct operand operand;
  uint32_t *sums;  // of each line of 8-bit strips, for the other operand's zero point; else null
};

struct layout {
  bool by_rows;
  int64_t leading;  // 0 if the strides are bad
};

// The stride along an axis of length 1 is never used.
INLINE struct layout layout_of(const gemmscope_matrix *m) {
  const int64_t rows = larger(m->rows, 1);
  const int64_t cols = larger(m->cols, 1);
  if (m->packed || !m->rows || !m->cols) return (struct layout){false, rows};
  const int64_t row_stride = m->row_stride ? m->row_stride : m->col_stride == 1 ? cols : 1;
  const int64_t col_stride = m->col_stride ? m->col_stride : row_stride == 1 ? rows : 1;
  const bool by_cols = (row_stride == 1 || rows == 1) && (cols == 1 || col_stride >= rows);
  const bool by_rows = (col_stride == 1 || cols == 1) && (rows == 1 || row_stride >= cols);
  if (by_cols && !(by_rows && rows == 1))
    return (struct layout){false, cols == 1 ? rows : col_stride};
  return (struct layout){true, !by_rows ? 0 : rows == 1 ? cols : row_stride};
}

INLINE bool is_8_bit(gemmscope_type type) { return type == GEMMSCOPE_I8 || type == GEMMSCOPE_U8; }

// Fills in what was left zero from what was packed, in `room`.
static gemmscope_status join_packed(const gemmscope_matrix **given, gemmscope_side side,
                                    gemmscope_matrix *room) {
  const gemmscope_matrix *m = *given;
  if (m->packed->side != side) return GEMMSCOPE_BAD_SIDE;
  *room = m->packed->matrix;
  const bool agrees =
      (!m->type || m->type == room->type) &&
      ((!m->rows && !m->cols) || (m->rows == room->rows && m->cols == room->cols)) &&
      (!m->zero_point || !room->zero_point || m->zero_point == room->zero_point);
  if (m->zero_point) room->zero_point = m->zero_point;
  if (m->conjugate) room->conjugate = m->conjugate;
  room->batch_stride = m->batch_stride;
  *given = room;
  return agrees ? GEMMSCOPE_OK : GEMMSCOPE_BAD_PACKED;
}

INLINE gemmscope_status check_options(enum element_type type, const gemmscope_options *options) {
  const bool are_real = options->alpha[1] == 0 && options->beta[1] == 0;
  const bool are_plain = options->alpha[0] == 1 && (options->beta[0] == 0 || options->beta[0] == 1);
  if ((!type_is_complex(type) && !are_real) || (type_is_integer(type) && !are_plain))
    return GEMMSCOPE_BAD_SCALARS;
  return options->batch < 0 ? GEMMSCOPE_BAD_BATCH : GEMMSCOPE_OK;
}

INLINE gemmscope_status check_matrices(enum element_type type, const gemmscope_matrix *a,
                                       const gemmscope_matrix *b, const gemmscope_matrix *c,
                                       int64_t batch) {
  if (type == TYPE_COUNT || (enum number)c->type != elements[type].numbers[DST])
    return GEMMSCOPE_BAD_PAIRING;
  if (a->rows != c->rows || a->cols != b->rows || b->cols != c->cols ||
      (a->rows | a->cols | b->cols) < 0) {
    return GEMMSCOPE_BAD_SIZES;
  }
  if (c->packed || (c->conjugate && type_is_complex(type))) return GEMMSCOPE_BAD_RESULT;
  if (c->zero_point || (!type_is_integer(type) && (a->zero_point || b->zero_point)))
    return GEMMSCOPE_BAD_ZERO_POINT;
  if (batch > 1 && ((a->packed && a->batch_stride) || (b->packed && b->batch_stride)))
    return GEMMSCOPE_BAD_BATCH;
  const int32_t zero_points[SIDES] = {a->zero_point, b->zero_point};
  return type_is_integer(type) && a->cols > type_deepest(type, zero_points) ? GEMMSCOPE_TOO_DEEP
                                                                            : GEMMSCOPE_OK;
}

// In the precision of dst, where one too small to be held is zero.
INLINE double scalar_in(enum element_type type, double scalar) {
  return type == TYPE_F64 || type == TYPE_CF64 ? scalar : (float)scalar;
}

INLINE struct task task_of(enum element_type type, const gemmscope_matrix *a,
                           const gemmscope_matrix *b, const gemmscope_matrix *c,
                           const struct layout layouts[MATRICES],
                           const gemmscope_options *options) {
  const bool row_major = layouts[DST].by_rows;
  const bool conjugates_a = a->conjugate && type_is_complex(type);
  const bool conjugates_b = b->conjugate && type_is_complex(type);
  const double alpha = scalar_in(type, options->alpha[0]);
  const double beta = scalar_in(type, options->beta[0]);
  const struct refinements refinements = {
      .alpha_imaginary = scalar_in(type, options->alpha[1]),
      .beta_imaginary = scalar_in(type, options->beta[1]),
      .zero_points = {a->zero_point, b->zero_point},
      .conjugated = {conjugates_a, conjugates_b},
      .sums = {a->packed ? a->packed->sums : NULL, b->packed ? b->packed->sums : NULL}};
  return (struct task){
      .call = {.rows = a->rows,
               .depth = a->cols,
               .cols = b->cols,
               .leading = {layouts[LHS].leading, layouts[RHS].leading, layouts[DST].leading},
               .batch = options->batch,
               .alpha = scalar_of_call(alpha, refinements.alpha_imaginary),
               .beta = scalar_of_call(beta, refinements.beta_imaginary),
               .type = (uint8_t)type,
               .row_major = row_major,
               .transposed = {layouts[LHS].by_rows != row_major, layouts[RHS].by_rows != row_major},
               .conjugated = {conjugates_a, conjugates_b},
               .prepacked = {a->packed != NULL, b->packed != NULL}},
      .lhs = a->packed ? a->packed->operand.data : a->data,
      .rhs = b->packed ? b->packed->operand.data : b->data,
      .dst = c->data,
      .alpha = alpha,
      .beta = beta,
      .refinements = refinements,
      .batch = {options->batch, {a->batch_stride, b->batch_stride, c->batch_stride}},
      .prepacked = {a->packed ? &a->packed->operand : NULL,
                    b->packed ? &b->packed->operand : NULL}};
}

gemmscope_status gemmscope_multiply(const gemmscope_matrix *a, const gemmscope_matrix *b,
                                    const gemmscope_matrix *c, const gemmscope_options *options) {
  static const gemmscope_options defaults = GEMMSCOPE_DEFAULT_OPTIONS;
  if (!a || !b || !c) return !a ? GEMMSCOPE_BAD_A : !b ? GEMMSCOPE_BAD_B : GEMMSCOPE_BAD_C;
  if (!options) options = &defaults;
  gemmscope_matrix joined[SIDES];
  gemmscope_status status = a->packed ? join_packed(&a, GEMMSCOPE_LHS, &joined[LHS]) : GEMMSCOPE_OK;
  if (!status && b->packed) status = join_packed(&b, GEMMSCOPE_RHS, &joined[RHS]);
  const enum element_type type = type_of_operands((enum number)a->type, (enum number)b->type);
  if (!status) status = check_matrices(type, a, b, c, options->batch);
  if (!status) status = check_options(type, options);
  if (status) return status;
  const struct layout layouts[MATRICES] = {layout_of(a), layout_of(b), layout_of(c)};
  if (!layouts[LHS].leading || !layouts[RHS].leading || !layouts[DST].leading)
    return GEMMSCOPE_BAD_STRIDES;
  struct task task = task_of(type, a, b, c, layouts, options);
  const struct call_origin origin = NATIVE_ORIGIN;
  return enter_if_ordinary(&task, origin) ? GEMMSCOPE_OK
                                          : task_perform(COPY_OF(task, &task), origin);
}

// On huge pages where it can fill one, since every call reads all of it.
static void *allocate_copy(size_t bytes) {
  enum { HUGE_PAGE_BYTES = 2 << 20 };
  void *memory = NULL;
  const bool is_huge = bytes >= HUGE_PAGE_BYTES;
  if (posix_memalign(&memory, is_huge ? HUGE_PAGE_BYTES : CACHE_LINE_BYTES, bytes)) return NULL;
  if (is_huge) madvise(memory, bytes / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES, MADV_HUGEPAGE);
  return memory;
}

// Either side becomes strips of the usual tile's height. Elements that are widened stay narrow
// instead, in lines along the depth, so that a call reads no more bytes than it has to.
static bool make_copy(const struct kernel_list *kernels, int64_t outer, int64_t depth,
                      struct operand *operand) {
  const struct kernel *kernel = &kernels->kernels[kernels->widens ? FAMILY_DOT : FAMILY_OUTER];
  const int64_t width = kernel->strip_width[LHS];
  const double most_bytes = ((double)outer + (double)width) * ((double)depth + PAGE_BYTES);
  if (most_bytes * kernels->word_bytes > 0x1p60) return false;
  const int64_t words = divide_up(depth * kernels->element_bytes, kernels->word_bytes);
  const int64_t stride = plan_strip_stride(width * words, kernels->word_bytes);
  void *copy =
      allocate_copy((size_t)(larger(divide_up(outer, width), 1) * stride * kernels->word_bytes));
  if (copy && outer && depth) {
    kernel->pack[LHS](
        &(struct packing){.outer = outer, .depth = depth, .packed = copy, .strip_stride = stride},
        operand);
  }
  operand->data = copy;
  return copy != NULL;
}

// From the strips, in which a word's four elements are side by side. Without memory it is null, and
// each call finds the sums itself.
static uint32_t *sum_lines(const struct operand *strips, int64_t outer, int64_t depth,
                           bool is_signed) {
  enum { GROUP = 4 };
  const int64_t width = strips->depth_stride;
  const int64_t steps = divide_up(depth, GROUP);
  uint32_t *sums = calloc((size_t)round_up(outer, width), sizeof *sums);
  for (int64_t first = 0; sums && first < outer; first += width) {
    const uint32_t *words = (const uint32_t *)strips->data + first / width * strips->tile_stride;
    const int64_t lines = smaller(outer - first, width);
    for (int64_t step = 0; step < steps; step++, words += width) {
      for (int64_t line = 0; line < lines; line++) {
        const uint32_t biased = words[line] ^ (is_signed ? 0x80808080 : 0);
        const uint32_t pairs = (biased & 0xff00ff) + (biased >> 8 & 0xff00ff);
        sums[first + line] += (pairs & 0xffff) + (pairs >> 16) - (is_signed ? GROUP * 128 : 0);
      }
    }
  }
  return sums;
}

gemmscope_status gemmscope_pack(const gemmscope_matrix *matrix, gemmscope_side side,
                                gemmscope_packed **packed) {
  if (!packed) return GEMMSCOPE_BAD_PACKED;
  *packed = NULL;
  if (side != GEMMSCOPE_LHS && side != GEMMSCOPE_RHS) return GEMMSCOPE_BAD_SIDE;
  const bool is_lhs = side == GEMMSCOPE_LHS;
  if (matrix && matrix->packed) return GEMMSCOPE_BAD_PACKED;
  if (!matrix || (!matrix->data && matrix->rows && matrix->cols))
    return is_lhs ? GEMMSCOPE_BAD_A : GEMMSCOPE_BAD_B;
  const enum element_type type =
      type_of_operands((enum number)matrix->type, (enum number)matrix->type);
  if (type == TYPE_COUNT) return GEMMSCOPE_BAD_PAIRING;
  if (matrix->rows < 0 || matrix->cols < 0) return GEMMSCOPE_BAD_SIZES;
  if (matrix->zero_point && !is_8_bit(matrix->type)) return GEMMSCOPE_BAD_ZERO_POINT;
  const struct layout layout = layout_of(matrix);
  if (!layout.leading) return GEMMSCOPE_BAD_STRIDES;

  const struct call call = {.rows = is_lhs ? matrix->rows : matrix->cols,
                            .depth = is_lhs ? matrix->cols : matrix->rows,
                            .leading[LHS] = layout.leading,
                            .transposed[LHS] = layout.by_rows == is_lhs};
  gemmscope_packed *made = malloc(sizeof *made);
  if (!made) return GEMMSCOPE_NO_MEMORY;
  *made = (gemmscope_packed){.matrix = *matrix, .side = side};
  made->matrix.packed = made;
  operand_of_call(&call, LHS, matrix->data, &made->operand);
  if (!make_copy(settings_target(type)->kernels, call.rows, call.depth, &made->operand)) {
    free(made);
    return GEMMSCOPE_NO_MEMORY;
  }
  if (type_is_integer(type) && is_prepacked(&made->operand))
    made->sums = sum_lines(&made->operand, call.rows, call.depth, type == TYPE_I8);
  made->matrix.data = NULL;
  *packed = made;
  return GEMMSCOPE_OK;
}

void gemmscope_packed_free(gemmscope_packed *packed) {
  if (!packed) return;
  free((void *)packed->operand.data);
  free(packed->sums);
  free(packed);
}
