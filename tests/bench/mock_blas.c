// A column-major cblas_sgemm without transposes, with the flaw that MODE names.
#include <signal.h>
#include <stdint.h>
#include <unistd.h>

#include "call/clock.h"

enum mode { steady, cliff, wrong, wrong_later, crash, hang };

// Far slower than the loops below, so that the clock sets the speed on any machine.
enum { NS_A_STEP = 20, CLIFF_ROWS = 24, CLIFF_SLOWDOWN = 4 };

__attribute__((visibility("default"))) void cblas_sgemm(int layout, int trans_a, int trans_b, int m,
                                                        int n, int k, float alpha, const float *a,
                                                        int lda, const float *b, int ldb,
                                                        float beta, float *c, int ldc) {
  static const enum mode mode = MODE;
  static int calls;
  (void)layout, (void)trans_a, (void)trans_b, (void)beta;
  const int64_t end_ns = now_ns() + (int64_t)m * n * k * NS_A_STEP *
                                        (mode == cliff && m == CLIFF_ROWS ? CLIFF_SLOWDOWN : 1);
  if (mode == crash && m == CLIFF_ROWS) raise(SIGKILL);
  if (mode == hang) pause();
  for (int64_t col = 0; col < n; col++) {
    for (int64_t row = 0; row < m; row++) {
      float sum = 0;
      for (int64_t d = 0; d < k; d++) sum += a[row + d * lda] * b[d + col * ldb];
      c[row + col * ldc] = alpha * sum;
    }
  }
  if (mode == wrong || (mode == wrong_later && calls++ > 0)) c[m - 1] += 0.25F;
  while (now_ns() < end_ns) continue;
}
