// Measures what keeping a trace file up to date does to a program: each call's time as the program
// sees it. Run it with and without RUY_TRACE=1 RUY_TRACE_FILE=t.json. Usage: SIZE CALLS
#include <gemmscope.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/support/statistics.h"
#include "bench/support/support.h"

int main(int argc, char **argv) {
  if (argc != 3) return EXIT_FAILURE;
  const int64_t size = strtol(argv[1], NULL, 10);
  const size_t calls = strtoul(argv[2], NULL, 10);
  OWNED float *a = allocate((size_t)(size * size), sizeof *a);
  OWNED float *c = allocate((size_t)(size * size), sizeof *c);
  OWNED double *call_ns = allocate(calls, sizeof *call_ns);
  for (int64_t i = 0; i < size * size; i++) c[i] = a[i] = (float)(i % 7);
  double total_ns = 0;
  double longest_ns = 0;
  for (size_t i = 0; i < calls; i++) {
    const int64_t start_ns = now_ns();
    gemmscope_sgemm(GEMMSCOPE_COL_MAJOR, GEMMSCOPE_NO_TRANS, GEMMSCOPE_NO_TRANS, size, size, size,
                    1, a, size, a, size, 0, c, size);
    total_ns += call_ns[i] = (double)(now_ns() - start_ns);
    if (i > 0 && call_ns[i] > longest_ns) longest_ns = call_ns[i];
  }
  printf("median %.0f ns, mean %.0f ns, longest after the first %.0f ns\n",
         median_of(call_ns, calls), total_ns / (double)calls, longest_ns);
  return 0;
}
