// The BLAS and CBLAS entry points, under every spelling.
#include "call/spellings.h"
#include "gemm/blas_error.h"
#include "pool/loader.h"

#define INLINE static inline __attribute__((always_inline))

struct routine {
  const char *cblas, *fortran;
};

// OpenBLAS and Accelerate have a fourth flag, CblasConjNoTrans, which for reals changes nothing.
INLINE int from_cblas(int trans) { return trans == 114 ? GEMMSCOPE_NO_TRANS : trans; }

INLINE int from_fortran(const char *letter) {
  switch (*letter | ('a' - 'A')) {
    case 'n':
    case 'r':
      return GEMMSCOPE_NO_TRANS;
    case 't':
    case 'c':
      return GEMMSCOPE_TRANS;
    default:
      return 0;
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types and names
#define DEFINE_NAME(function, ...) HOST_DEFINE_NAME(function, "gemmscope_recorder", __VA_ARGS__)

#define CBLAS_GEMM(function, real, routine)                                                     \
  GEMMSCOPE_API void function(int layout, int trans_a, int trans_b, int64_t m, int64_t n,       \
                              int64_t k, real alpha, const real *a, int64_t lda, const real *b, \
                              int64_t ldb, real beta, real *c, int64_t ldc) {                   \
    struct arguments args = {sizeof *c,                                                         \
                             layout,                                                            \
                             from_cblas(trans_a),                                               \
                             from_cblas(trans_b),                                               \
                             m,                                                                 \
                             n,                                                                 \
                             k,                                                                 \
                             alpha,                                                             \
                             a,                                                                 \
                             lda,                                                               \
                             b,                                                                 \
                             ldb,                                                               \
                             beta,                                                              \
                             c,                                                                 \
                             ldc,                                                               \
                             {__builtin_return_address(0), &function##_name}};                  \
    call_cblas(&args, &routine);                                                                \
  }

#define FORTRAN_GEMM(linkage, function, name, real, routine)                                    \
  linkage void function(const char *trans_a, const char *trans_b, const void *m, const void *n, \
                        const void *k, const real *alpha, const real *a, const void *lda,       \
                        const real *b, const void *ldb, const real *beta, real *c,              \
                        const void *ldc) {                                                      \
    const struct call_origin origin = {__builtin_return_address(0), &name};                     \
    const bool wide = host_is_wide(origin);                                                     \
    const struct arguments args = {sizeof *c,                                                   \
                                   GEMMSCOPE_COL_MAJOR,                                         \
                                   from_fortran(trans_a),                                       \
                                   from_fortran(trans_b),                                       \
                                   integer_by_reference(m, wide),                               \
                                   integer_by_reference(n, wide),                               \
                                   integer_by_reference(k, wide),                               \
                                   *alpha,                                                      \
                                   a,                                                           \
                                   integer_by_reference(lda, wide),                             \
                                   b,                                                           \
                                   integer_by_reference(ldb, wide),                             \
                                   *beta,                                                       \
                                   c,                                                           \
                                   integer_by_reference(ldc, wide),                             \
                                   origin};                                                     \
    const gemmscope_status status = gemm_call(&args);                                           \
    if (status != GEMMSCOPE_OK) blas_report_fortran(&args, status, routine.fortran);            \
  }

#define SPELLED_GEMM(prefix, suffix, fortran_suffix, wide, letter, real)                        \
  DEFINE_NAME(prefix##cblas_##letter##gemm##suffix, prefix, suffix, fortran_suffix, wide, NULL) \
  DEFINE_NAME(prefix##letter##gemm##fortran_suffix, prefix, suffix, fortran_suffix, wide, NULL) \
  CBLAS_GEMM(prefix##cblas_##letter##gemm##suffix, real, letter##gemm_routine)                  \
  FORTRAN_GEMM(GEMMSCOPE_API, prefix##letter##gemm##fortran_suffix,                             \
               prefix##letter##gemm##fortran_suffix##_name, real, letter##gemm_routine)

#define BARE_GEMM(bare, letter, real)                                             \
  DEFINE_NAME(bare, , , _, false, #letter "gemm_")                                \
  FORTRAN_GEMM(static, bare##_of_ours, bare##_name, real, letter##gemm_routine)   \
  __attribute__((used)) void *choose_##bare(const void *site) {                   \
    return host_choose_for_bare_name((struct call_origin){site, &bare##_name},    \
                                     as_address((any_function *)bare##_of_ours)); \
  }                                                                               \
  BLAS_BARE_NAME(bare, choose_##bare)

#define DEFINE_GEMM(letter, LETTER, real)                                                        \
  static const struct routine letter##gemm_routine = {"cblas_" #letter "gemm", #LETTER "GEMM "}; \
  BLAS_SPELLINGS(SPELLED_GEMM, letter, real)                                                     \
  BARE_GEMM(letter##gemm, letter, real)                                                          \
  BARE_GEMM(LETTER##GEMM, letter, real)
// NOLINTEND(bugprone-macro-parentheses)

INLINE void call_cblas(struct arguments *args, const struct routine *routine) {
  const bool wide = host_is_wide(args->origin);
  args->m = integer_by_value(args->m, wide);
  args->n = integer_by_value(args->n, wide);
  args->k = integer_by_value(args->k, wide);
  args->lda = integer_by_value(args->lda, wide);
  args->ldb = integer_by_value(args->ldb, wide);
  args->ldc = integer_by_value(args->ldc, wide);
  const gemmscope_status status = gemm_call(args);
  if (status != GEMMSCOPE_OK) blas_report_cblas(args, status, routine->cblas, routine->fortran);
}

DEFINE_GEMM(s, S, float)
DEFINE_GEMM(d, D, double)
