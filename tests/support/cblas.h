// CBLAS's prototypes as its users have them, written apart from the library's own.
#ifndef TESTS_SUPPORT_CBLAS_H
#define TESTS_SUPPORT_CBLAS_H

enum { CBLAS_UPPER = 121, CBLAS_LOWER = 122, CBLAS_CONJ_NO_TRANS = 114 };

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types
#define DECLARE_GEMMS(letter, scalar)                                                              \
  void cblas_##letter##gemm(int layout, int trans_a, int trans_b, int m, int n, int k,             \
                            scalar alpha, const void *a, int lda, const void *b, int ldb,          \
                            scalar beta, void *c, int ldc);                                        \
  void cblas_##letter##gemm_batch_strided(int layout, int trans_a, int trans_b, int m, int n,      \
                                          int k, scalar alpha, const void *a, int lda,             \
                                          int stride_a, const void *b, int ldb, int stride_b,      \
                                          scalar beta, void *c, int ldc, int stride_c, int items); \
  void cblas_##letter##gemm_batch(int layout, const int *trans_a, const int *trans_b,              \
                                  const int *m, const int *n, const int *k, const void *alpha,     \
                                  void *const *a, const int *lda, void *const *b, const int *ldb,  \
                                  const void *beta, void *const *c, const int *ldc, int groups,    \
                                  const int *items);
#define DECLARE_REAL(letter, real)                                                           \
  DECLARE_GEMMS(letter, real)                                                                \
  void cblas_##letter##gemv(int layout, int trans, int m, int n, real alpha, const void *a,  \
                            int lda, const void *x, int incx, real beta, void *y, int incy); \
  void cblas_##letter##syrk(int layout, int uplo, int trans, int n, int k, real alpha,       \
                            const void *a, int lda, real beta, void *c, int ldc);
// NOLINTEND(bugprone-macro-parentheses)

#pragma GCC visibility push(default)
DECLARE_REAL(s, float)
DECLARE_REAL(d, double)
DECLARE_GEMMS(c, const void *)
DECLARE_GEMMS(z, const void *)
#pragma GCC visibility pop

#endif
