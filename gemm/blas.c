// The BLAS and CBLAS entry points, under every spelling.
#include "call/spellings.h"
#include "gemm/blas_error.h"
#include "gemm/entry.h"
#include "pool/loader.h"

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

#define BY_VALUE(slot) integer_by_value(slot, wide)
#define BY_REFERENCE(integer) integer_by_reference(integer, wide)

#define CBLAS_GEMM(function, ID, real)                                                          \
  GEMMSCOPE_API void function(int layout, int trans_a, int trans_b, int64_t m, int64_t n,       \
                              int64_t k, real alpha, const real *a, int64_t lda, const real *b, \
                              int64_t ldb, real beta, real *c, int64_t ldc) {                   \
    const struct call_origin origin = {__builtin_return_address(0), &function##_name};          \
    const bool wide = host_is_wide(origin);                                                     \
    const gemmscope_status status =                                                             \
        gemm_enter(GEMM_CALL(TYPE_##ID, BY_VALUE, alpha, beta), layout, from_cblas(trans_a),    \
                   from_cblas(trans_b), (struct gemm_data){a, b, c}, origin);                   \
    if (status != GEMMSCOPE_OK) blas_report_cblas(origin, TYPE_##ID, layout, status);           \
  }

#define FORTRAN_GEMM(linkage, function, name, ID, real)                                         \
  linkage void function(const char *trans_a, const char *trans_b, const void *m, const void *n, \
                        const void *k, const real *alpha, const real *a, const void *lda,       \
                        const real *b, const void *ldb, const real *beta, real *c,              \
                        const void *ldc) {                                                      \
    const struct call_origin origin = {__builtin_return_address(0), &name};                     \
    const bool wide = host_is_wide(origin);                                                     \
    const gemmscope_status status = gemm_enter(                                                 \
        GEMM_CALL(TYPE_##ID, BY_REFERENCE, *alpha, *beta), GEMMSCOPE_COL_MAJOR,                 \
        from_fortran(trans_a), from_fortran(trans_b), (struct gemm_data){a, b, c}, origin);     \
    if (status != GEMMSCOPE_OK) blas_report_fortran(origin, TYPE_##ID, status);                 \
  }

#define SPELLED_GEMM(prefix, suffix, fortran_suffix, wide, letter, ID, real)                    \
  DEFINE_NAME(prefix##cblas_##letter##gemm##suffix, prefix, suffix, fortran_suffix, wide, NULL) \
  DEFINE_NAME(prefix##letter##gemm##fortran_suffix, prefix, suffix, fortran_suffix, wide, NULL) \
  CBLAS_GEMM(prefix##cblas_##letter##gemm##suffix, ID, real)                                    \
  FORTRAN_GEMM(GEMMSCOPE_API, prefix##letter##gemm##fortran_suffix,                             \
               prefix##letter##gemm##fortran_suffix##_name, ID, real)

#define BARE_GEMM(bare, letter, ID, real)                     \
  DEFINE_NAME(bare, , , _, false, #letter "gemm_")            \
  FORTRAN_GEMM(static, bare##_of_ours, bare##_name, ID, real) \
  HOST_DEFINE_BARE_NAME(bare, bare##_of_ours)

#define DEFINE_GEMM(ID, name, real, letter, LETTER, ...) \
  BLAS_SPELLINGS(SPELLED_GEMM, letter, ID, real)         \
  BARE_GEMM(letter##gemm, letter, ID, real)              \
  BARE_GEMM(LETTER##GEMM, letter, ID, real)
// NOLINTEND(bugprone-macro-parentheses)

ELEMENT_TYPES(DEFINE_GEMM)
