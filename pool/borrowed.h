// Runs a job on the host's OpenMP team or OpenBLAS pool, where that cannot hang. Unlike our own
// workers, every thread of theirs must arrive before a job can end. All of this needs the pool
// taken, but for `borrowed_in_forked_child`.
#ifndef POOL_BORROWED_H
#define POOL_BORROWED_H

#include "pool/pool.h"

// libgomp's threads are lost in a fork, and it waits for them for ever.
bool borrowed_in_forked_child(void);

// Whether a job too short to wake sleepers for is likely to find the host's threads awake.
bool borrowed_likely_awake(void);

// If true, a fork or an exit waits for borrowed_end_openblas.
bool borrowed_begin_openblas(const struct host_blas *blas);
void borrowed_end_openblas(void);

void borrowed_run(const struct pool_team *team, const struct pool_job *job);

#endif
