// A small kernel to time: bench --subject mine=docs/kernel.c --square 256
// It takes a column-major C = A B, and declines the rest.
enum { COLUMN_MAJOR = 102, NO_TRANS = 111 };

int bench_accepts(char type, int layout, int trans_a, int trans_b, int m, int n, int k,
                  double alpha, double beta) {
  return layout == COLUMN_MAJOR && trans_a == NO_TRANS && trans_b == NO_TRANS && alpha == 1 &&
         beta == 0;
}

void cblas_sgemm(int layout, int trans_a, int trans_b, int m, int n, int k, float alpha,
                 const float *a, int lda, const float *b, int ldb, float beta, float *c, int ldc) {
  for (long col = 0; col < n; col++) {
    float *sums = c + col * ldc;
    for (long row = 0; row < m; row++) sums[row] = 0;
    for (long step = 0; step < k; step++) {
      const float factor = b[step + col * ldb];
      for (long row = 0; row < m; row++) sums[row] += a[row + step * lda] * factor;
    }
  }
}
