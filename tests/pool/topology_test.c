// Cores and caches on synthetic machines, affinity masks, and cgroup quotas in mock folders.
#include "pool/topology.h"

#include <dlfcn.h>
#include <hwloc.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "call/cgroup.h"
#include "pool/affinity.h"
#include "tests/support/check.h"

static struct topology synthetic(const char *description) {
  setenv("HWLOC_SYNTHETIC", description, 1);
  const struct topology topology = topology_load();
  unsetenv("HWLOC_SYNTHETIC");
  return topology;
}

TEST(hardware_threads_of_one_core_count_once) {
  const struct topology t =
      synthetic("pack:2 l3:4(size=33554432) l2:8(size=1048576) l1d:1(size=32768) core:1 pu:2");
  assert_int_equal(t.cores, 64);
  assert_int_equal(t.l2_bytes, 1 << 20);
  assert_int_equal(t.l3_bytes, 256 << 20);
}

TEST(a_mask_counts_each_core_once) {
  struct topology t = synthetic("core:4 pu:2");
  t.is_synthetic = false;
  cpu_set_t mask;
  CPU_ZERO(&mask);
  for (size_t cpu = 1; cpu <= 4; cpu++) CPU_SET(cpu, &mask);
  assert_int_equal(topology_cores_in(&t, &mask), 3);
}

TEST(a_shared_l2_is_divided_among_its_cores) {
  assert_int_equal(synthetic("pack:1 l2:2(size=2097152) core:4 pu:1").l2_bytes, 512 << 10);
}

TEST(unreported_caches_are_zero) {
  const struct topology t = synthetic("core:3 pu:1");
  assert_int_equal(t.cores, 3);
  assert_int_equal(t.l1_bytes + t.l2_bytes + t.l3_bytes, 0);
}

TEST(the_affinity_mask_is_respected_and_left_alone) {
  cpu_set_t all;
  cpu_set_t one;
  cpu_set_t after;
  sched_getaffinity(0, sizeof all, &all);
  CPU_ZERO(&one);
  CPU_SET((size_t)sched_getcpu(), &one);
  assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
  assert_int_equal(affinity_now(NULL).usable_cores, 1);
  const struct topology topology = topology_load();
  assert_int_equal(topology_cores_in(&topology, &all), topology_cores_in(topology_get(), &all));
  sched_getaffinity(0, sizeof after, &after);
  sched_setaffinity(0, sizeof all, &all);
  assert_true(CPU_EQUAL(&one, &after));
}

static int count_variables(void) {
  int count = 0;
  while (environ[count]) count++;
  return count;
}

TEST(loading_sets_no_environment_variable) {
  const int before = count_variables();
  assert_true(topology_load().cores >= 1);
  assert_int_equal(count_variables(), before);
}

// What another thread might do while hwloc starts.
static void (*meanwhile)(void);

int hwloc_topology_init(hwloc_topology_t *topologyp) {
  int (*real)(hwloc_topology_t *);
  *(void **)&real = dlsym(RTLD_NEXT, "hwloc_topology_init");
  if (meanwhile) meanwhile();
  return real(topologyp);
}

static void add_variable(void) { setenv("MEANWHILE", "added", 1); }
static void change_variable(void) { setenv("MEANWHILE", "changed", 1); }
static void remove_variable(void) { unsetenv("MEANWHILE"); }

static const char *variable_after_loading(void (*change)(void)) {
  meanwhile = change;
  topology_load();
  meanwhile = NULL;
  return getenv("MEANWHILE");
}

TEST(the_hosts_changes_to_its_environment_survive_a_load) {
  const int before = count_variables();
  assert_string_equal(variable_after_loading(add_variable), "added");
  assert_int_equal(count_variables(), before + 1);
  assert_string_equal(variable_after_loading(change_variable), "changed");
  assert_null(variable_after_loading(remove_variable));
  assert_int_equal(count_variables(), before);
}

static void put(const char *path, const char *text) {
  char folder[128];
  for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
    snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
    mkdir(folder, 0700);
  }
  FILE *file = fopen(path, "w");
  assert_non_null(file);
  fputs(text, file);
  fclose(file);
}

TEST(the_tightest_cgroup_quota_counts_rounded_up) {
  put("cgroups/v2.txt", "0::/team/job\n");
  put("cgroups/v2/team/job/cpu.max", "max 100000\n");
  put("cgroups/v2/team/cpu.max", "250000 100000\n");
  put("cgroups/v2/cpu.max", "800000 100000\n");
  assert_int_equal(cgroup_quota_cores((struct cgroup_files){"cgroups/v2.txt", "cgroups/v2"}), 3);

  put("cgroups/v1.txt", "5:memory:/other\n4:cpu,cpuacct:/not/mounted/here\n");
  put("cgroups/v1/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
  put("cgroups/v1/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  assert_int_equal(cgroup_quota_cores((struct cgroup_files){"cgroups/v1.txt", "cgroups/v1"}), 1);
  put("cgroups/v1/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  assert_int_equal(cgroup_quota_cores((struct cgroup_files){"cgroups/v1.txt", "cgroups/v1"}), 0);
  assert_int_equal(cgroup_quota_cores((struct cgroup_files){"cgroups/missing.txt", "cgroups/v1"}),
                   0);
}

TEST(a_memory_limit_on_a_nested_cgroup_counts) {
  put("memory/own.txt", "0::/slurm/job/step\n");
  put("memory/v2/slurm/job/step/memory.max", "max\n");
  put("memory/v2/slurm/job/memory.max", "5000000000\n");
  assert_int_equal(cgroup_memory_bytes((struct cgroup_files){"memory/own.txt", "memory/v2"}),
                   5000000000);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(hardware_threads_of_one_core_count_once),
      cmocka_unit_test(a_mask_counts_each_core_once),
      cmocka_unit_test(a_shared_l2_is_divided_among_its_cores),
      cmocka_unit_test(unreported_caches_are_zero),
      cmocka_unit_test(the_affinity_mask_is_respected_and_left_alone),
      cmocka_unit_test(loading_sets_no_environment_variable),
      cmocka_unit_test(the_hosts_changes_to_its_environment_survive_a_load),
      cmocka_unit_test(the_tightest_cgroup_quota_counts_rounded_up),
      cmocka_unit_test(a_memory_limit_on_a_nested_cgroup_counts),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
