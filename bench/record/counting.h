// Counts a recorded process's calls in the tally. Thread-safe.
#ifndef BENCH_RECORD_COUNTING_H
#define BENCH_RECORD_COUNTING_H

#include "pool/host.h"

// Around a call. The first returns the time, or 0 for a call that is not counted, and the second
// how long the call took, or a negative number for such a one.
int64_t counting_enter(void);
int64_t counting_leave(int64_t start_ns);

void count_call(struct call_origin origin, const struct blas_task *read, int64_t elapsed_ns);

// Each group is a call of its own, with its share of the time by its arithmetic.
void count_groups(struct call_origin origin, const struct blas_groups *groups, int64_t elapsed_ns);

#endif
