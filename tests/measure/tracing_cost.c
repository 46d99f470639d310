// Measures what tracing adds to a call: the medians of short rounds with it off and on, in turn.
#include <gemmscope.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/support/statistics.h"
#include "bench/support/support.h"

enum { LARGEST = 512, ROUNDS = 301, ROUNDS_UNDER_THE_CAP = 20 };

static float a[LARGEST * LARGEST], b[LARGEST * LARGEST], c[LARGEST * LARGEST];

static double call_ns(int size, int calls) {
  const int64_t start_ns = now_ns();
  for (int i = 0; i < calls; i++) {
    gemmscope_sgemm(GEMMSCOPE_COL_MAJOR, GEMMSCOPE_NO_TRANS, GEMMSCOPE_NO_TRANS, size, size, size,
                    1, a, size, b, size, 0, c, size);
  }
  return (double)(now_ns() - start_ns) / calls;
}

static void measure(int size, int threads, int calls) {
  double off_ns[ROUNDS];
  double added_ns[ROUNDS];
  gemmscope_set_num_threads(threads);
  for (int round = 0; round < ROUNDS; round++) {
    if (round % ROUNDS_UNDER_THE_CAP == 0) gemmscope_trace_clear();
    off_ns[round] = call_ns(size, calls);
    if (gemmscope_trace_start(NULL)) abort();
    added_ns[round] = call_ns(size, calls) - off_ns[round];
    gemmscope_trace_stop();
  }
  const double off = median_of(off_ns, ROUNDS);
  const struct estimate added = median_estimate(added_ns, ROUNDS, 0.95);
  printf("%d^3, threads: %d: %.0f ns untraced; tracing adds %.0f ns (%.0f to %.0f), or %.2f%%\n",
         size, threads, off, added.value, added.low, added.high, 100 * added.value / off);
}

int main(void) {
  for (int i = 0; i < LARGEST * LARGEST; i++) a[i] = b[i] = (float)(i % 7);
  measure(16, 1, 5000);
  measure(LARGEST, 1, 5);
  measure(LARGEST, 2, 5);
  return 0;
}
