// What this process may use of the machine: cores and caches from hwloc, less any CPU quota.
#ifndef POOL_TOPOLOGY_H
#define POOL_TOPOLOGY_H

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

struct topology {
  int cores;          // physical ones, whatever the affinity mask
  int quota_cores;    // from the cgroup, rounded up; 0 if there is no quota
  bool is_synthetic;  // described by hwloc's environment, so masks mean nothing
  // The smallest share of any core, so that a plan suits every core kind. 0 if unreported.
  int64_t l1_bytes, l2_bytes;
  int64_t l3_bytes;  // all of it
  // For each CPU, how far back the first CPU of its core is.
  int16_t sibling_distance[CPU_SETSIZE];
};

// Loads at the first call, and again after a fork. Thread-safe. If hwloc fails, reports a core
// for each CPU and no caches.
const struct topology *topology_get(void);

// The same without the cache, for any synthetic topology that hwloc's environment describes.
struct topology topology_load(void);

// Physical cores with a CPU in the mask, which may be null for all.
int topology_cores_in(const struct topology *topology, const cpu_set_t *mask);

#endif
