#include "call/cgroup.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Reads a file's first two numbers. Anything else, such as "max", gives 0.
static void read_numbers(const char *folder, const char *name, long long numbers[2]) {
  char line[64] = "";
  char *path;
  if (asprintf(&path, "%s/%s", folder, name) >= 0) {
    FILE *file = fopen(path, "re");
    if (file && !fgets(line, sizeof line, file)) line[0] = '\0';
    if (file) fclose(file);
    free(path);
  }
  char *rest;
  numbers[0] = strtoll(line, &rest, 10);
  numbers[1] = strtoll(rest, NULL, 10);
}

static int64_t folder_quota_cores(const char *folder) {
  long long quota[2];
  read_numbers(folder, "cpu.max", quota);
  if (quota[0] <= 0) {
    long long period[2];
    read_numbers(folder, "cpu.cfs_quota_us", quota);
    read_numbers(folder, "cpu.cfs_period_us", period);
    quota[1] = period[0];
  }
  if (quota[0] <= 0 || quota[1] <= 0) return 0;
  return (quota[0] - 1) / quota[1] + 1;
}

static int64_t folder_memory_bytes(const char *folder) {
  long long limit[2];
  read_numbers(folder, "memory.max", limit);
  if (limit[0] <= 0) read_numbers(folder, "memory.limit_in_bytes", limit);
  return limit[0];
}

typedef int64_t limit_reader(const char *folder);

// In a container the group's own folders are missing, and the walk ends at the one mounted for it.
static int64_t tighten_along_path(int64_t tightest, limit_reader *read_limit, const char *root,
                                  const char *controllers, const char *group) {
  char *folder;
  if (asprintf(&folder, "%s/%s%s/", root, controllers, group) < 0) return tightest;
  const char *top = folder + strlen(root) + 1 + strlen(controllers);
  for (char *slash; (slash = strrchr(folder, '/')) && slash >= top;) {
    *slash = '\0';
    const int64_t limit = read_limit(folder);
    if (limit > 0 && (tightest == 0 || limit < tightest)) tightest = limit;
  }
  free(folder);
  return tightest;
}

static int64_t tightest_limit(struct cgroup_files files, const char *controller,
                              limit_reader *read_limit) {
  FILE *file = fopen(files.membership, "re");
  if (!file) return 0;
  int64_t tightest = 0;
  char *line = NULL;
  for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
    char *rest = line;  // ID:CONTROLLERS:PATH, with no controllers in v2
    strsep(&rest, ":");
    const char *controllers = strsep(&rest, ":");
    const char *group = strsep(&rest, "\n");
    if (group && (!*controllers || strstr(controllers, controller))) {
      tightest = tighten_along_path(tightest, read_limit, files.root, controllers, group);
    }
  }
  free(line);
  fclose(file);
  return tightest;
}

int64_t cgroup_quota_cores(struct cgroup_files files) {
  return tightest_limit(files, "cpu", folder_quota_cores);
}

int64_t cgroup_memory_bytes(struct cgroup_files files) {
  return tightest_limit(files, "memory", folder_memory_bytes);
}
