// Replays plans for large synthetic machines: each block goes to the first thread that is free.
#include <stdlib.h>

#include "blockmap/plan.h"
#include "pool/topology.h"
#include "pool/workspace.h"
#include "tests/support/check.h"

enum { MOST_CORES = 128 };

static const struct {
  const char *description;
  double slow_core_speed;  // of every other core
} machines[] = {
    {"pack:1 l3:8(size=33554432) l2:8(size=524288) l1d:1(size=32768) core:1 pu:2", 1},
    {"pack:2 l3:1(size=62914560) l2:32(size=2097152) l1d:1(size=49152) core:1 pu:2", 1},
    {"pack:1 l3:1(size=37748736) l2:16(size=4194304) core:4 pu:1", 0.6},
    {"pack:1 core:64 pu:1", 1},
    {"pack:2 l3:6(size=33554432) l2:8(size=1048576) core:1 pu:2", 1},
};

static const struct geometry geometries[] = {
    {4, 16, 64, 6, 4, 6, 384}, {8, 8, 32, 6, 4, 6, 256}, {4, 8, 16, 6, 4, 3, 512}};

static double idle_share(const struct plan *plan, double slow_core_speed) {
  double free_at[MOST_CORES] = {0};
  for (int64_t id = 0; id < plan->map.blocks; id++) {
    int first = 0;
    for (int t = 1; t < plan->threads; t++) first = free_at[t] < free_at[first] ? t : first;
    const struct block block = blockmap_block(&plan->map, id);
    const double work = (double)(block.rows.size * block.depth.size * block.cols.size);
    free_at[first] += work / (first % 2 ? slow_core_speed : 1);
  }
  double busy = 0;
  double end = 0;
  for (int t = 0; t < plan->threads; t++) {
    busy += free_at[t];
    end = fmax(end, free_at[t]);
  }
  return 1 - busy / (end * plan->threads);
}

TEST(from_2048_cubed_under_a_tenth_is_lost_to_the_idle_tail) {
  for (int m = 0; m < LENGTH_OF(machines); m++) {
    setenv("HWLOC_SYNTHETIC", machines[m].description, 1);
    const struct topology topology = topology_load();
    assert_in_range(topology.cores, 64, MOST_CORES);
    const struct resources resources = {topology.cores, topology.l2_bytes, WORKSPACE_BYTES};
    for (int64_t n = 2048; n <= 20000; n += n / 7) {
      for (int g = 0; g < LENGTH_OF(geometries); g++) {
        const struct problem problem = {n, n, n, 1, n, n, 1, 1, n};
        struct plan plan = {.strategy = strategy_choose(&problem, &geometries[g])};
        plan_make(&problem, &geometries[g], &resources, &plan);
        assert_int_equal(plan.threads, topology.cores);
        const double idle = idle_share(&plan, machines[m].slow_core_speed);
        if (idle >= 0.1) fail_msg("machine %d, size %d, kernels %d: %.3f idle", m, (int)n, g, idle);
      }
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(from_2048_cubed_under_a_tenth_is_lost_to_the_idle_tail),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
