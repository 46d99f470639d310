// Says in words where a group of traced calls spent its time.
#ifndef BENCH_EXPLAIN_EXPLAIN_H
#define BENCH_EXPLAIN_EXPLAIN_H

#include "bench/explain/causes.h"
#include "bench/results/run.h"

// Measures this machine's peak, and its bandwidth for the group's data.
struct limits explain_limits(const struct call_group *group);

// `comparisons` are lines on the same shape's untraced timing, or null.
void explain_group(FILE *file, const struct call_group *group, const struct limits *limits,
                   const struct texts *comparisons);

// Dropped calls, and why there are no instruction counts.
void explain_caveats(FILE *file, const struct profile *profile);

// A whole trace, against this machine's limits.
void explain_profile(FILE *file, const struct profile *profile);

#endif
