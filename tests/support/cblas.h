#ifndef TESTS_SUPPORT_CBLAS_H
#define TESTS_SUPPORT_CBLAS_H

#pragma GCC visibility push(default)
void cblas_sgemm(int layout, int trans_a, int trans_b, int m, int n, int k, float alpha,
                 const float *a, int lda, const float *b, int ldb, float beta, float *c, int ldc);
void cblas_dgemm(int layout, int trans_a, int trans_b, int m, int n, int k, double alpha,
                 const double *a, int lda, const double *b, int ldb, double beta, double *c,
                 int ldc);
#pragma GCC visibility pop

#endif
