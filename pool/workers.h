// Our own workers: started when a job needs them, and gone again after two idle seconds. A job ends
// when its blocks are done, whether or not every worker came. All of this needs the pool taken.
#ifndef POOL_WORKERS_H
#define POOL_WORKERS_H

#include <sched.h>

#include "pool/pool.h"

// A ticket holds a job's thread count, block count and next block in one word.
enum { TICKET_BITS = 26, TICKET_MASK = (1 << TICKET_BITS) - 1 };

static inline int64_t ticket_next(uint64_t ticket) { return (int64_t)(ticket & TICKET_MASK); }

// Starts what is missing, and returns how many threads there are, the caller included.
int workers_provide(int threads);

// Moves the workers to this mask, but for any that the host has placed itself.
void workers_keep_inside(const cpu_set_t *mask);

// Sleepers are woken if `must_wake`, or if jobs come in quick succession.
void workers_run(const struct pool_job *job, bool must_wake);

struct activity workers_take_activity(int thread, int64_t at_ns);

// For the child of a fork, and for unloading.
void workers_forget(void);
void workers_stop(void);

#endif
