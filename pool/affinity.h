// The CPUs that a call may use now. Thread-safe.
#ifndef POOL_AFFINITY_H
#define POOL_AFFINITY_H

#include <sched.h>

#include "pool/host.h"

struct affinity {
  // The caller's and the main thread's, so that one pinned caller does not pin every worker. Empty
  // on a machine too large for a cpu_set_t.
  cpu_set_t mask;
  int callers_cpus;
  int cores;         // physical ones in the mask
  int usable_cores;  // those, or the cgroup's quota if that is less
};

// An OpenMP runtime that binds threads has pinned the caller to one of its places, so those count
// too. It may be null.
struct affinity affinity_now(const struct host_openmp *binder);

#endif
