#include "pool/affinity.h"

#include <unistd.h>

#include "pool/topology.h"

static void add_places(const struct host_openmp *openmp, cpu_set_t *mask) {
  int cpus[CPU_SETSIZE];
  for (int place = openmp->places() - 1; place >= 0; place--) {
    const int size = openmp->place_size(place);
    if (size > CPU_SETSIZE) continue;
    openmp->place_cpus(place, cpus);
    for (int i = 0; i < size; i++) CPU_SET((size_t)cpus[i], mask);
  }
}

struct affinity affinity_now(const struct host_openmp *binder) {
  const struct topology *topology = topology_get();
  struct affinity now = {.callers_cpus = CPU_SETSIZE};
  const bool known = sched_getaffinity(0, sizeof now.mask, &now.mask) == 0;
  if (known) now.callers_cpus = CPU_COUNT(&now.mask);
  cpu_set_t main_mask;
  if (known && sched_getaffinity(getpid(), sizeof main_mask, &main_mask) == 0) {
    CPU_OR(&now.mask, &now.mask, &main_mask);
  }
  if (known && binder) add_places(binder, &now.mask);
  now.cores = topology_cores_in(topology, known ? &now.mask : NULL);
  const bool capped = topology->quota_cores > 0 && topology->quota_cores < now.cores;
  now.usable_cores = capped ? topology->quota_cores : now.cores;
  return now;
}
