// The engine's sgemm, stretched to PERCENT of its own time.
#include "call/clock.h"
#include "gemmscope.h"

GEMMSCOPE_API void cblas_sgemm(int layout, int trans_a, int trans_b, int m, int n, int k,
                               float alpha, const float *a, int lda, const float *b, int ldb,
                               float beta, float *c, int ldc) {
  const int64_t start_ns = now_ns();
  gemmscope_sgemm(layout, trans_a, trans_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
  const int64_t end_ns = start_ns + (now_ns() - start_ns) * PERCENT / 100;
  while (now_ns() < end_ns) continue;
}
