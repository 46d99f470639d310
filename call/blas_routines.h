// The BLAS routines that the drop-in library replaces and the recorder sees, with their parameters,
// and how those become a task. The readers are inline, since a tiny product takes no longer than
// passing its arguments on would.
#ifndef CALL_BLAS_ROUTINES_H
#define CALL_BLAS_ROUTINES_H

#include "call/spellings.h"
#include "call/task.h"

// X(name, NAME, FORM, the type's ID, the C type of a scalar, REAL or COMPLEX)
#define BLAS_ROUTINES(X)                     \
  BLAS_OF_REALS(X, F32, s, S, float)         \
  BLAS_OF_REALS(X, F64, d, D, double)        \
  BLAS_OF_ANY(X, CF32, c, C, float, COMPLEX) \
  BLAS_OF_ANY(X, CF64, z, Z, double, COMPLEX)
#define BLAS_OF_ANY(X, ID, letter, LETTER, ...)                       \
  X(letter##gemm, LETTER##GEMM, GEMM, ID, __VA_ARGS__)                \
  X(letter##gemm_batch, LETTER##GEMM_BATCH, GROUPED, ID, __VA_ARGS__) \
  X(letter##gemm_batch_strided, LETTER##GEMM_BATCH_STRIDED, STRIDED, ID, __VA_ARGS__)
#define BLAS_OF_REALS(X, ID, letter, LETTER, real)    \
  BLAS_OF_ANY(X, ID, letter, LETTER, real, REAL)      \
  X(letter##gemv, LETTER##GEMV, GEMV, ID, real, REAL) \
  X(letter##syrk, LETTER##SYRK, SYRK, ID, real, REAL)

enum blas_form { FORM_GEMM, FORM_GEMV, FORM_SYRK, FORM_STRIDED, FORM_GROUPED, FORM_COUNT };

// A form's parameters AS(what) declares them, names them, or reads them, for CBLAS or FORTRAN.
// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types and names
#define GEMM_LIST(AS, ...)                                                                         \
  AS##_LAYOUT AS##_FLAG(trans_a), AS##_FLAG(trans_b), AS##_SIZE(m), AS##_SIZE(n), AS##_SIZE(k),    \
      AS##_SCALAR(alpha, __VA_ARGS__), AS##_DATA(a), AS##_SIZE(lda), AS##_DATA(b), AS##_SIZE(ldb), \
      AS##_SCALAR(beta, __VA_ARGS__), AS##_DATA(c), AS##_SIZE(ldc)
#define GEMV_LIST(AS, ...)                                                                         \
  AS##_LAYOUT AS##_FLAG(trans), AS##_SIZE(m), AS##_SIZE(n), AS##_SCALAR(alpha, __VA_ARGS__),       \
      AS##_DATA(a), AS##_SIZE(lda), AS##_DATA(x), AS##_SIZE(incx), AS##_SCALAR(beta, __VA_ARGS__), \
      AS##_DATA(y), AS##_SIZE(incy)
#define SYRK_LIST(AS, ...)                                                   \
  AS##_LAYOUT AS##_FLAG(uplo), AS##_FLAG(trans), AS##_SIZE(n), AS##_SIZE(k), \
      AS##_SCALAR(alpha, __VA_ARGS__), AS##_DATA(a), AS##_SIZE(lda),         \
      AS##_SCALAR(beta, __VA_ARGS__), AS##_DATA(c), AS##_SIZE(ldc)
#define STRIDED_LIST(AS, ...)                                                                   \
  AS##_LAYOUT AS##_FLAG(trans_a), AS##_FLAG(trans_b), AS##_SIZE(m), AS##_SIZE(n), AS##_SIZE(k), \
      AS##_SCALAR(alpha, __VA_ARGS__), AS##_DATA(a), AS##_SIZE(lda), AS##_SIZE(stride_a),       \
      AS##_DATA(b), AS##_SIZE(ldb), AS##_SIZE(stride_b), AS##_SCALAR(beta, __VA_ARGS__),        \
      AS##_DATA(c), AS##_SIZE(ldc), AS##_SIZE(stride_c), AS##_SIZE(items)
#define GROUPED_LIST(AS, ...)                                                                   \
  AS##_LAYOUT AS##_DATA(trans_a), AS##_DATA(trans_b), AS##_DATA(m), AS##_DATA(n), AS##_DATA(k), \
      AS##_DATA(alpha), AS##_DATA(a), AS##_DATA(lda), AS##_DATA(b), AS##_DATA(ldb),             \
      AS##_DATA(beta), AS##_DATA(c), AS##_DATA(ldc), AS##_SIZE(groups), AS##_DATA(items)

#define CBLAS_DECLARED_LAYOUT int layout,
#define CBLAS_DECLARED_FLAG(name) int name
#define CBLAS_DECLARED_SIZE(name) int64_t name
#define CBLAS_DECLARED_SCALAR(name, real, KIND) CBLAS_##KIND##_SCALAR(real) name
#define CBLAS_DECLARED_DATA(name) void *name
#define CBLAS_REAL_SCALAR(real) real
#define CBLAS_COMPLEX_SCALAR(real) const real *

#define FORTRAN_DECLARED_LAYOUT
#define FORTRAN_DECLARED_FLAG(name) const char *name
#define FORTRAN_DECLARED_SIZE(name) const void *name
#define FORTRAN_DECLARED_SCALAR(name, real, KIND) const real *name
#define FORTRAN_DECLARED_DATA(name) void *name

#define CBLAS_NAMED_LAYOUT layout,
#define CBLAS_NAMED_FLAG(name) name
#define CBLAS_NAMED_SIZE(name) name
#define CBLAS_NAMED_SCALAR(name, ...) name
#define CBLAS_NAMED_DATA(name) name

#define FORTRAN_NAMED_LAYOUT
#define FORTRAN_NAMED_FLAG(name) name
#define FORTRAN_NAMED_SIZE(name) name
#define FORTRAN_NAMED_SCALAR(name, ...) name
#define FORTRAN_NAMED_DATA(name) name

// These need `wide`: whether integers have 64 bits.
#define CBLAS_READ_LAYOUT false, wide, layout,
#define CBLAS_READ_FLAG(name) name
#define CBLAS_READ_SIZE(name) integer_by_value(name, wide)
#define CBLAS_READ_SCALAR(name, real, KIND) CBLAS_READ_##KIND(name)
#define CBLAS_READ_DATA(name) name
#define CBLAS_READ_REAL(name) ((struct blas_scalar){name, 0})
#define CBLAS_READ_COMPLEX(name) ((struct blas_scalar){name[0], name[1]})

#define FORTRAN_READ_LAYOUT true, wide, BLAS_COL_MAJOR,
#define FORTRAN_READ_FLAG(name) blas_flag_of_letter(*name)
#define FORTRAN_READ_SIZE(name) integer_by_reference(name, wide)
#define FORTRAN_READ_SCALAR(name, real, KIND) FORTRAN_READ_##KIND(name)
#define FORTRAN_READ_DATA(name) name
#define FORTRAN_READ_REAL(name) ((struct blas_scalar){*name, 0})
#define FORTRAN_READ_COMPLEX(name) CBLAS_READ_COMPLEX(name)

// A struct blas_task, or for the GROUPED form a struct blas_groups.
#define BLAS_READ(CONVENTION, FORM, ID, ...) \
  blas_read_##FORM(TYPE_##ID, FORM##_LIST(CONVENTION##_READ, __VA_ARGS__))
// NOLINTEND(bugprone-macro-parentheses)

// CBLAS's values. OpenBLAS and Accelerate add the one that conjugates without transposing.
enum {
  BLAS_ROW_MAJOR = 101,
  BLAS_COL_MAJOR,
  BLAS_NO_TRANS = 111,
  BLAS_TRANS,
  BLAS_CONJ_TRANS,
  BLAS_CONJ_NO_TRANS,
  BLAS_UPPER = 121,
  BLAS_LOWER,
  BLAS_PACKED = 151,  // MKL's
};

#define BLAS_INLINE static inline __attribute__((always_inline))

// By value, both widths travel in 64-bit slots on the supported targets.
BLAS_INLINE int64_t integer_by_value(int64_t slot, bool wide) {
  return wide ? slot : (int32_t)slot;
}

BLAS_INLINE int64_t integer_by_reference(const void *integer, bool wide) {
  return wide ? *(const int64_t *)integer : *(const int32_t *)integer;
}

// 0 for a letter that is no flag.
BLAS_INLINE int blas_flag_of_letter(char letter) {
  const int small = letter | ('a' - 'A');
  if (small == 'n') return BLAS_NO_TRANS;
  if (small == 't') return BLAS_TRANS;
  if (small == 'c') return BLAS_CONJ_TRANS;
  if (small == 'r') return BLAS_CONJ_NO_TRANS;
  if (small == 'p') return BLAS_PACKED;
  return small == 'u' ? BLAS_UPPER : small == 'l' ? BLAS_LOWER : 0;
}

struct blas_scalar {
  double real, imaginary;
};

struct blas_task {
  struct task task;
  enum blas_form form;
  bool is_fortran;
  int bad_flag;  // the position in CBLAS's list of the first flag that is none; else 0
};

BLAS_INLINE bool blas_is_trans_flag(int flag) {
  return flag >= BLAS_NO_TRANS && flag <= BLAS_CONJ_NO_TRANS;
}

BLAS_INLINE bool blas_transposes(int flag) { return flag == BLAS_TRANS || flag == BLAS_CONJ_TRANS; }

// Every field is named, or gcc would clear the struct first.
BLAS_INLINE struct blas_task blas_read_GEMM(enum element_type type, bool is_fortran, bool wide,
                                            int layout, int trans_a, int trans_b, int64_t m,
                                            int64_t n, int64_t k, struct blas_scalar alpha,
                                            const void *a, int64_t lda, const void *b, int64_t ldb,
                                            struct blas_scalar beta, void *c, int64_t ldc) {
  (void)wide;
  const bool conjugates_a = type_is_complex(type) && trans_a >= BLAS_CONJ_TRANS;
  const bool conjugates_b = type_is_complex(type) && trans_b >= BLAS_CONJ_TRANS;
  return (struct blas_task){
      .task = {.call = {.rows = m,
                        .depth = k,
                        .cols = n,
                        .leading = {lda, ldb, ldc},
                        .batch = 1,
                        .alpha = scalar_of_call(alpha.real, alpha.imaginary),
                        .beta = scalar_of_call(beta.real, beta.imaginary),
                        .routine = ROUTINE_GEMM,
                        .type = (uint8_t)type,
                        .triangle = TRIANGLE_NONE,
                        .row_major = layout == BLAS_ROW_MAJOR,
                        .transposed = {blas_transposes(trans_a), blas_transposes(trans_b)},
                        .conjugated = {conjugates_a, conjugates_b},
                        .prepacked = {false, false},
                        .unused = {0, 0, 0, 0, 0, 0}},
               .lhs = a,
               .rhs = b,
               .dst = c,
               .alpha = alpha.real,
               .beta = beta.real,
               .refinements = {alpha.imaginary,
                               beta.imaginary,
                               {0, 0},
                               {conjugates_a, conjugates_b},
                               false,
                               {NULL, NULL}},
               .batch = {1, {0, 0, 0}, {NULL, NULL, NULL}},
               .prepacked = {NULL, NULL}},
      .form = FORM_GEMM,
      .is_fortran = is_fortran,
      .bad_flag = layout != BLAS_ROW_MAJOR && layout != BLAS_COL_MAJOR ? 1
                  : !blas_is_trans_flag(trans_a)                       ? 2
                  : !blas_is_trans_flag(trans_b)                       ? 3
                                                                       : 0};
}

BLAS_INLINE struct blas_task blas_read_GEMV(enum element_type type, bool is_fortran, bool wide,
                                            int layout, int trans, int64_t m, int64_t n,
                                            struct blas_scalar alpha, const void *a, int64_t lda,
                                            const void *x, int64_t incx, struct blas_scalar beta,
                                            void *y, int64_t incy) {
  const bool transposes = blas_transposes(trans);
  struct blas_task read =
      blas_read_GEMM(type, is_fortran, wide, layout, trans, BLAS_NO_TRANS, transposes ? n : m, 1,
                     transposes ? m : n, alpha, a, lda, x, incx, beta, y, incy);
  read.task.call.routine = ROUTINE_GEMV;
  read.form = FORM_GEMV;
  return read;
}

BLAS_INLINE struct blas_task blas_read_SYRK(enum element_type type, bool is_fortran, bool wide,
                                            int layout, int uplo, int trans, int64_t n, int64_t k,
                                            struct blas_scalar alpha, const void *a, int64_t lda,
                                            struct blas_scalar beta, void *c, int64_t ldc) {
  struct blas_task read = blas_read_GEMM(type, is_fortran, wide, layout, BLAS_NO_TRANS, trans, n, n,
                                         k, alpha, a, lda, a, lda, beta, c, ldc);
  read.task.call.routine = ROUTINE_SYRK;
  read.task.call.triangle = uplo == BLAS_UPPER ? TRIANGLE_UPPER : TRIANGLE_LOWER;
  read.task.call.transposed[LHS] = blas_transposes(trans);
  read.task.call.transposed[RHS] = !blas_transposes(trans);
  read.form = FORM_SYRK;
  if (read.bad_flag != 1 && uplo != BLAS_UPPER && uplo != BLAS_LOWER) read.bad_flag = 2;
  return read;
}

BLAS_INLINE struct blas_task blas_read_STRIDED(enum element_type type, bool is_fortran, bool wide,
                                               int layout, int trans_a, int trans_b, int64_t m,
                                               int64_t n, int64_t k, struct blas_scalar alpha,
                                               const void *a, int64_t lda, int64_t stride_a,
                                               const void *b, int64_t ldb, int64_t stride_b,
                                               struct blas_scalar beta, void *c, int64_t ldc,
                                               int64_t stride_c, int64_t items) {
  struct blas_task read = blas_read_GEMM(type, is_fortran, wide, layout, trans_a, trans_b, m, n, k,
                                         alpha, a, lda, b, ldb, beta, c, ldc);
  read.task.call.batch = items;
  read.task.batch = (struct batch){.items = items, .strides = {stride_a, stride_b, stride_c}};
  read.form = FORM_STRIDED;
  return read;
}

// Each array has an entry for each group, but those of matrices have one for each item.
struct blas_groups {
  enum element_type type;
  bool is_fortran, wide;
  int layout;
  const void *trans_a, *trans_b, *m, *n, *k, *alpha;
  const void *const *a;
  const void *lda;
  const void *const *b;
  const void *ldb, *beta;
  const void *const *c;
  const void *ldc;
  int64_t count;
  const void *items;
  int64_t groups_taken, items_taken;
};

#define blas_read_GROUPED(...) ((struct blas_groups){__VA_ARGS__, 0, 0})

// False past the last.
bool blas_take_group(struct blas_groups *groups, struct blas_task *group);

#endif
