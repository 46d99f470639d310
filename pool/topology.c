#include "pool/topology.h"

#include <errno.h>
#include <hwloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "call/cgroup.h"

static struct topology cached;
static atomic_bool loaded;
static pthread_mutex_t load_lock = PTHREAD_MUTEX_INITIALIZER;

static void keep_smallest(int64_t *smallest, int64_t bytes) {
  if (bytes > 0 && (*smallest == 0 || bytes < *smallest)) *smallest = bytes;
}

static void add_core(hwloc_obj_t core, struct topology *topology) {
  topology->cores++;
  const int first = hwloc_bitmap_first(core->cpuset);
  for (int cpu = first; cpu >= 0 && cpu < CPU_SETSIZE; cpu = hwloc_bitmap_next(core->cpuset, cpu)) {
    topology->sibling_distance[cpu] = (int16_t)(cpu - first);
  }
}

static void add_caches(hwloc_topology_t machine, hwloc_obj_t core, struct topology *topology) {
  for (hwloc_obj_t above = core->parent; above; above = above->parent) {
    if (above->type != HWLOC_OBJ_L1CACHE && above->type != HWLOC_OBJ_L2CACHE) continue;
    const int64_t sharers =
        hwloc_get_nbobjs_inside_cpuset_by_depth(machine, above->cpuset, core->depth);
    keep_smallest(above->type == HWLOC_OBJ_L1CACHE ? &topology->l1_bytes : &topology->l2_bytes,
                  (int64_t)above->attr->cache.size / (sharers > 0 ? sharers : 1));
  }
}

static void survey(hwloc_topology_t machine, hwloc_bitmap_t allowed, struct topology *topology) {
  topology->is_synthetic = !hwloc_topology_is_thissystem(machine);
  if (topology->is_synthetic || hwloc_get_cpubind(machine, allowed, HWLOC_CPUBIND_PROCESS) != 0) {
    hwloc_bitmap_fill(allowed);
  }
  const int depth = hwloc_get_type_or_below_depth(machine, HWLOC_OBJ_CORE);
  hwloc_obj_t object = NULL;
  while ((object = hwloc_get_next_obj_by_depth(machine, depth, object))) {
    add_core(object, topology);
    if (hwloc_bitmap_intersects(object->cpuset, allowed)) add_caches(machine, object, topology);
  }
  while ((object = hwloc_get_next_obj_covering_cpuset_by_type(machine, allowed, HWLOC_OBJ_L3CACHE,
                                                              object))) {
    topology->l3_bytes += (int64_t)object->attr->cache.size;
  }
  if (!topology->is_synthetic) {
    const int64_t quota = cgroup_quota_cores(CGROUP_OWN);
    topology->quota_cores = (int)(quota < CPU_SETSIZE ? quota : CPU_SETSIZE);
  }
}

// Another thread may still be reading it, so it lasts until the next load.
static char **lent_environment;
static char no_plugins[] = "HWLOC_PLUGINS_PATH=";

// Keeps any change that another thread made meanwhile. Adding a variable moves the environment, and
// may free the original. Other changes are made in place.
static void take_back_environment(char **original, size_t count) {
  if (environ == lent_environment) {
    const size_t bytes = count * sizeof *original;
    if (count && memcmp(original, lent_environment + 1, bytes) != 0)
      memcpy(original, lent_environment + 1, bytes);
    __atomic_store_n(&environ, original, __ATOMIC_RELEASE);
  } else if (environ && environ[0] == no_plugins) {
    for (char **variable = environ; *variable; variable++) variable[0] = variable[1];
  }
}

// hwloc's plugins would bring libxml2, OpenCL and X11 into the host, and wait for the loader's
// lock. Only a variable turns them off, and setenv is not safe beside other threads' getenv. So for
// this one call the environment is a copy with that variable in front.
static bool start_without_plugins(hwloc_topology_t *machine) {
  char **const original = environ;
  size_t count = 0;
  while (original && original[count]) count++;
  free(lent_environment);
  lent_environment = calloc(count + 2, sizeof *lent_environment);
  if (!lent_environment) return false;
  lent_environment[0] = no_plugins;
  if (count) memcpy(lent_environment + 1, original, count * sizeof *original);
  __atomic_store_n(&environ, lent_environment, __ATOMIC_RELEASE);
  const bool started = hwloc_topology_init(machine) == 0;
  take_back_environment(original, count);
  return started;
}

__attribute__((destructor)) static void free_lent_environment(void) {
  if (pthread_mutex_trylock(&load_lock) != 0) return;
  free(lent_environment);
  lent_environment = NULL;
  pthread_mutex_unlock(&load_lock);
}

struct topology topology_load(void) {
  struct topology topology = {0};
  hwloc_topology_t machine;
  hwloc_bitmap_t allowed = hwloc_bitmap_alloc();
  if (allowed && start_without_plugins(&machine)) {
    hwloc_topology_set_flags(machine, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
    hwloc_topology_set_io_types_filter(machine, HWLOC_TYPE_FILTER_KEEP_NONE);
    if (hwloc_topology_load(machine) == 0) survey(machine, allowed, &topology);
    hwloc_topology_destroy(machine);
  }
  hwloc_bitmap_free(allowed);
  if (topology.cores == 0) topology.cores = get_nprocs();
  return topology;
}

int topology_cores_in(const struct topology *topology, const cpu_set_t *mask) {
  if (!mask || topology->is_synthetic) return topology->cores;
  cpu_set_t firsts;
  CPU_ZERO(&firsts);
  for (int cpu = 0, left = CPU_COUNT(mask); left > 0; cpu++) {
    if (!CPU_ISSET((size_t)cpu, mask)) continue;
    CPU_SET((size_t)(cpu - topology->sibling_distance[cpu]), &firsts);
    left--;
  }
  return CPU_COUNT(&firsts);
}

const struct topology *topology_get(void) {
  if (atomic_load_explicit(&loaded, memory_order_acquire)) return &cached;
  // Reading files is a cancellation point, and would leave the lock held.
  const int callers_errno = errno;
  int cancel_state;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  pthread_mutex_lock(&load_lock);
  if (!atomic_load(&loaded)) cached = topology_load();
  atomic_store(&loaded, true);
  pthread_mutex_unlock(&load_lock);
  pthread_setcancelstate(cancel_state, NULL);
  errno = callers_errno;
  return &cached;
}

// hwloc has locks of its own, so a fork waits for a load to end.
static void lock_for_fork(void) { pthread_mutex_lock(&load_lock); }
static void unlock_in_parent(void) { pthread_mutex_unlock(&load_lock); }

// Children are often pinned to a part of the machine.
static void reload_in_child(void) {
  atomic_store(&loaded, false);
  pthread_mutex_unlock(&load_lock);
}

__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(lock_for_fork, unlock_in_parent, reload_in_child);
}
