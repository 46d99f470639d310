// A column-major cblas_sgemm with the flaw that MODE names.
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#include "call/clock.h"

enum mode {
  steady,
  slower,
  cliff,
  step,
  erratic,
  wrong,
  wrong_later,
  wrong_when_wide,
  drops_a_term,
  crash,
  hang
};

// Far slower than the loops below, so that the clock sets the speed on any machine.
enum { NS_A_STEP = 20, CLIFF_ROWS = 24, NO_TRANS = 111, MOOD_NS = 47000000 };

static const enum mode mode = MODE;

static double slowdown(int rows) {
  if (mode == slower) return 1.4;
  if (mode == cliff && rows == CLIFF_ROWS) return 4;
  if (mode == step && rows >= CLIFF_ROWS) return 1.5;
  return mode == erratic && now_ns() / MOOD_NS % 2 ? 200 : 1;
}

__attribute__((visibility("default"))) void cblas_sgemm(int layout, int trans_a, int trans_b, int m,
                                                        int n, int k, float alpha, const float *a,
                                                        int lda, const float *b, int ldb,
                                                        float beta, float *c, int ldc) {
  static int calls;
  (void)layout, (void)beta;
  const int64_t end_ns = now_ns() + (int64_t)(slowdown(m) * m * n * k * NS_A_STEP);
  if (mode == crash && m == CLIFF_ROWS) raise(SIGKILL);
  if (mode == hang) pause();
  for (int64_t col = 0; col < n; col++) {
    for (int64_t row = 0; row < m; row++) {
      float sum = 0;
      for (int64_t d = 0; d < k - (mode == drops_a_term); d++) {
        sum += a[trans_a == NO_TRANS ? row + d * lda : d + row * lda] *
               b[trans_b == NO_TRANS ? d + col * ldb : col + d * ldb];
      }
      c[row + col * ldc] = alpha * sum;
    }
  }
  const bool errs = mode == wrong || (mode == wrong_later && calls++ > 0) ||
                    (mode == wrong_when_wide && getenv("BLIS_ARCH_TYPE"));
  if (errs) c[m - 1] += 0.25F;
  while (now_ns() < end_ns) continue;
}
