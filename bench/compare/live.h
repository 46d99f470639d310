// Compares two libraries by timing them now.
#ifndef BENCH_COMPARE_LIVE_H
#define BENCH_COMPARE_LIVE_H

#include "bench/results/comparison.h"
#include "bench/shapes/workload.h"

struct live_request {
  struct peer *sides;  // base, then head
  const struct workload *workload;
  double threshold, seconds_a_sample, budget_s;
};

// False if interrupted.
bool compare_live(const struct live_request *request, struct comparison *comparison);

// Which phase of this shape grew most, if `slower`, and between builds of gemmscope any change of
// plan. Kept, and empty if there is nothing to say.
const char *compare_phases(const struct contest *contest, bool slower);

#endif
