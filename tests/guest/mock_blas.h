// The names of a mock BLAS, from PREFIX, SUFFIX and FORTRAN_SUFFIX, and of the module that uses it.
#ifndef TESTS_GUEST_MOCK_BLAS_H
#define TESTS_GUEST_MOCK_BLAS_H

#include <stdint.h>

#define PASTE(a, b, c) a##b##c
#define JOIN(a, b, c) PASTE(a, b, c)
#define CBLAS(name) JOIN(PREFIX, name, SUFFIX)
#define FORTRAN(name) JOIN(PREFIX, name, FORTRAN_SUFFIX)
#ifndef LIMIT
#define LIMIT CBLAS(openblas_get_num_threads)
#endif

#define CBLAS_PARAMETERS                                                              \
  int layout, int trans_a, int trans_b, INTEGER m, INTEGER n, INTEGER k, float alpha, \
      const float *a, INTEGER lda, const float *b, INTEGER ldb, float beta, float *c, INTEGER ldc
#define FORTRAN_PARAMETERS                                                                        \
  const char *trans_a, const char *trans_b, const INTEGER *m, const INTEGER *n, const INTEGER *k, \
      const float *alpha, const float *a, const INTEGER *lda, const float *b, const INTEGER *ldb, \
      const float *beta, float *c, const INTEGER *ldc

#pragma GCC visibility push(default)
#ifdef FOREIGN
double sgemm(const char *text, double x, long a, long b, long c, long d, long e, long f, long g);
#else
void mock_set_limit(int threads);
int LIMIT(void);
INTEGER FORTRAN(isamax)(const INTEGER *length, const float *x, const INTEGER *step);
void CBLAS(cblas_sgemm)(CBLAS_PARAMETERS);
void FORTRAN(sgemm)(FORTRAN_PARAMETERS);
void sgemm(FORTRAN_PARAMETERS);
void SGEMM(FORTRAN_PARAMETERS);
#endif

// Returns C's first element, which is 11 if the product is right. The way is 0 for CBLAS, 1 for
// Fortran, and 2 and 3 for the bare names.
int use_blas(int way, int size, int64_t lda);
#pragma GCC visibility pop

#endif
