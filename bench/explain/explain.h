// Says in words where traced calls spent their time.
#ifndef BENCH_EXPLAIN_EXPLAIN_H
#define BENCH_EXPLAIN_EXPLAIN_H

#include "bench/explain/causes.h"
#include "bench/results/run.h"

// Measures this machine's peak, and its bandwidth for this much data. No remedy has been tried.
struct limits explain_limits(enum element_type type, double bytes, int threads, struct unit unit);

// The plan, and the time in each state.
void explain_states(FILE *file, const struct call_group *group, struct unit unit);

// Dropped calls, and why there are no instruction counts.
void explain_caveats(FILE *file, const struct profile *profile);

// A whole trace, against this machine's limits.
void explain_profile(FILE *file, const struct profile *profile);

// The command that times this shape, with these options after it. Kept.
const char *bench_command(const struct shape *shape, int threads, const char *options);

#endif
