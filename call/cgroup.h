// The tightest limits over a process's cgroups (v1 or v2) and their ancestors. 0 for none.
#ifndef CALL_CGROUP_H
#define CALL_CGROUP_H

#include <stdint.h>

struct cgroup_files {
  const char *membership, *root;
};

#define CGROUP_OWN ((struct cgroup_files){"/proc/self/cgroup", "/sys/fs/cgroup"})

int64_t cgroup_quota_cores(struct cgroup_files files);  // rounded up
int64_t cgroup_memory_bytes(struct cgroup_files files);

#endif
