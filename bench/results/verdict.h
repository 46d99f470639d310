// When a change in time counts. Pure functions. A change is head's time over base's.
#ifndef BENCH_RESULTS_VERDICT_H
#define BENCH_RESULTS_VERDICT_H

#include <stdbool.h>

#include "bench/support/statistics.h"

enum verdict {
  VERDICT_INCONCLUSIVE,
  VERDICT_SAME,
  VERDICT_FASTER,
  VERDICT_SLOWER,
  VERDICT_WRONG,
  VERDICT_FAILED
};

// A comparison looks at its samples at most this often, doubling them in between.
enum { MOST_LOOKS = 4 };

const char *verdict_name(enum verdict verdict);

static inline bool verdict_is_regression(enum verdict verdict) {
  return verdict == VERDICT_SLOWER || verdict == VERDICT_WRONG;
}

// The change of a whole from its shapes'. Where they have times in a workload, it is the change of
// their sum. Otherwise it is the geometric mean. All zeros is an empty one, whose change is 0.
struct mean_change {
  double count, logarithms, base_ns, head_ns;
};

void mean_change_add(struct mean_change *mean, double change, double base_ns);
double mean_change_of(const struct mean_change *mean);

// The confidence that each interval needs, so that all `tests` of them hold at every look in 95
// comparisons of 100 (Bonferroni's bound).
double verdict_confidence(size_t tests);

// The fewest samples that give an interval at this confidence.
size_t verdict_first_look(double confidence);

// For paired timings. `threshold` is a fraction, such as 0.05. A change counts if it is past the
// threshold and its interval is past half of it: two builds of one source can differ by a percent
// or two for good, in code alignment alone.
enum verdict verdict_paired(struct estimate change, double threshold);

// For runs made at different times, where the whole interval must be past the threshold.
enum verdict verdict_unpaired(struct estimate change, double threshold);

#endif
