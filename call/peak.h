// A core's peak, as the tracer and bench both measure it.
#ifndef CALL_PEAK_H
#define CALL_PEAK_H

#include <math.h>

#include "call/clock.h"

// Returns how many operations it did.
typedef double peak_loop(const void *context, int64_t iterations);

// The best of some runs.
static inline double measure_peak_gflops(peak_loop *loop, const void *context, int runs,
                                         int64_t iterations) {
  double peak = 0;
  for (int run = 0; run < runs; run++) {
    const int64_t start_ns = now_ns();
    const double operations = loop(context, iterations);
    peak = fmax(peak, operations / (double)(now_ns() - start_ns + 1));
  }
  return peak;
}

#endif
