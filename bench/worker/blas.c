// Calls a library by CBLAS's or Fortran's names, or by gemmscope's own.
//
// Integers go as 64 bits whatever the library reads: by value both widths take a whole slot, and by
// reference the low half comes first.
#include "bench/worker/library.h"
#include "call/spellings.h"

enum { CBLAS_ROW_MAJOR = 101, CBLAS_COL_MAJOR, CBLAS_NO_TRANS = 111 };

// The name before and after a type's letter.
static const struct spelling {
  const char *prefix, *suffix;
  const char *before, *after;
  bool is_fortran;
} spellings[] = {
#define CBLAS(prefix, suffix, ...) {#prefix, #suffix, #prefix "cblas_", "gemm" #suffix, false},
#define FORTRAN(prefix, suffix, fortran_suffix, ...) \
  {#prefix, #suffix, #prefix, "gemm" #fortran_suffix, true},
    BLAS_SPELLINGS(CBLAS, ){"", "", "gemmscope_", "gemm", false}, BLAS_SPELLINGS(FORTRAN, )};

static bool is_fortran[TYPE_COUNT];

static bool find_names(struct library *library, const char *only_in_file) {
  bool found = false;
  for (enum element_type type = 0; type < TYPE_COUNT; type++) {
    for (const struct spelling *s = spellings;
         !library->multiply[type] && s < spellings + COUNT_OF(spellings); s++) {
      any_function *gemm = library_function(
          library, make_label("%s%s%s", s->before, elements[type].blas_letter, s->after).text);
      if (!gemm || (only_in_file && loader_file_of(as_address(gemm)) != only_in_file)) continue;
      library->multiply[type] = gemm;
      library->prefix = s->prefix;
      library->suffix = s->suffix;
      is_fortran[type] = s->is_fortran;
      found = true;
    }
  }
  return found;
}

// A library's own functions come first, or one that links another BLAS could be taken for that.
static const char *open_blas(struct library *library) {
  const bool found =
      find_names(library, loader_file_of_handle(library->handle)) || find_names(library, NULL);
  return found ? NULL : "it exports none of cblas_sgemm, cblas_dgemm, sgemm_ and dgemm_";
}

static const char *prepare_blas(const struct library *library, const struct operands *operands) {
  typedef int acceptor(char type, int layout, int trans_a, int trans_b, int m, int n, int k,
                       double alpha, double beta);
  acceptor *accepts = (acceptor *)library_function(library, "bench_accepts");
  const struct call *c = &operands->spec.call;
  const bool accepted =
      !accepts ||
      accepts(*call_element(c)->blas_letter, c->row_major ? CBLAS_ROW_MAJOR : CBLAS_COL_MAJOR,
              CBLAS_NO_TRANS + c->transposed[LHS], CBLAS_NO_TRANS + c->transposed[RHS],
              (int)c->rows, (int)c->cols, (int)c->depth, c->alpha, c->beta);
  return accepted ? NULL : "its bench_accepts says no";
}

// NOLINTBEGIN(bugprone-macro-parentheses): `real` is a type
#define DEFINE_LOOPS(ID, name, real, ...)                                                       \
  static void by_cblas_##name(any_function *gemm, struct operands *operands, int64_t calls) {   \
    typedef void cblas(int, int, int, int64_t, int64_t, int64_t, real, const void *, int64_t,   \
                       const void *, int64_t, real, void *, int64_t);                           \
    const struct call c = operands->spec.call;                                                  \
    const int layout = c.row_major ? CBLAS_ROW_MAJOR : CBLAS_COL_MAJOR;                         \
    const int trans_a = CBLAS_NO_TRANS + c.transposed[LHS];                                     \
    const int trans_b = CBLAS_NO_TRANS + c.transposed[RHS];                                     \
    FOR_EACH_CALL (at, operands, calls) {                                                       \
      ((cblas *)gemm)(layout, trans_a, trans_b, c.rows, c.cols, c.depth, (real)c.alpha, at.lhs, \
                      c.leading[LHS], at.rhs, c.leading[RHS], (real)c.beta, at.dst,             \
                      c.leading[DST]);                                                          \
    }                                                                                           \
  }                                                                                             \
  static void by_fortran_##name(any_function *gemm, struct operands *operands, int64_t calls) { \
    typedef void fortran(const char *, const char *, const int64_t *, const int64_t *,          \
                         const int64_t *, const real *, const void *, const int64_t *,          \
                         const void *, const int64_t *, const real *, void *, const int64_t *,  \
                         size_t, size_t);                                                       \
    const struct call c = call_in_layout(&operands->spec.call, false);                          \
    const bool flipped = operands->spec.call.row_major;                                         \
    const struct label trans = call_trans_label(&c);                                            \
    const real scalars[] = {(real)c.alpha, (real)c.beta};                                       \
    FOR_EACH_CALL (at, operands, calls) {                                                       \
      ((fortran *)gemm)(&trans.text[LHS], &trans.text[RHS], &c.rows, &c.cols, &c.depth,         \
                        &scalars[0], flipped ? at.rhs : at.lhs, &c.leading[LHS],                \
                        flipped ? at.lhs : at.rhs, &c.leading[RHS], &scalars[1], at.dst,        \
                        &c.leading[DST], 1, 1);                                                 \
    }                                                                                           \
  }
// NOLINTEND(bugprone-macro-parentheses)
#define LIST_LOOPS(ID, name, ...) [TYPE_##ID] = {by_cblas_##name, by_fortran_##name},

ELEMENT_TYPES(DEFINE_LOOPS)

static void multiply_by_blas(const struct library *library, struct operands *operands,
                             int64_t calls) {
  static void (*const loops[TYPE_COUNT][2])(any_function *, struct operands *,
                                            int64_t) = {ELEMENT_TYPES(LIST_LOOPS)};
  const enum element_type type = operands->spec.call.type;
  loops[type][is_fortran[type]](library->multiply[type], operands, calls);
}

const struct caller blas_caller = {open_blas, prepare_blas, multiply_by_blas};
