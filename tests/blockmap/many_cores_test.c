// Replays plans for large synthetic machines: each block goes to the first thread that is free, and
// is charged its arithmetic, its packing and what it moves to and from memory.
#include <stdio.h>
#include <stdlib.h>

#include "blockmap/plan.h"
#include "pool/topology.h"
#include "pool/workspace.h"
#include "tests/kernels/wide.h"
#include "tests/support/check.h"

enum { MOST_CORES = 128 };

// What a core gets from L3 while every other reads too.
static const double l3_bytes_a_cycle_a_core = 4;

// Memory gives 200 to 400 GB/s at 2.5 GHz. The planner sees only what hwloc reports.
static const struct machine {
  const char *description, *tuning;
  int vector_bytes;
  double slow_core_speed;  // of every other core
  double l2_bytes, l3_bytes_a_core, memory_bytes_a_cycle;
} machines[] = {
    {"pack:1 l3:8(size=33554432) l2:8(size=524288) l1d:1(size=32768) core:1 pu:2", "zen2", 32, 1,
     512 << 10, 4 << 20, 80},
    {"pack:2 l3:1(size=62914560) l2:32(size=2097152) l1d:1(size=49152) core:1 pu:2", "intel-server",
     64, 1, 2 << 20, 15 << 17, 160},
    {"pack:2 l3:4(size=33554432) l2:8(size=1048576) core:1 pu:2", "zen4", 64, 1, 1 << 20, 4 << 20,
     160},
    {"pack:1 l3:1(size=37748736) l2:16(size=4194304) core:4 pu:1", "default", 32, 0.6, 1 << 20,
     9 << 16, 120},
    {"pack:1 core:64 pu:1", "default", 32, 1, 512 << 10, 2 << 20, 120},
};

struct cost {
  double cycles;
  double far_bytes, memory_bytes;  // from beyond L2, and of those, from beyond L3
};

// Data that is used again comes from the nearest cache that it half fills.
static void charge_reuse(struct cost *cost, const struct machine *machine, double bytes,
                         double times) {
  if (2 * bytes > machine->l2_bytes) cost->far_bytes += bytes * times;
  if (2 * bytes > machine->l2_bytes + machine->l3_bytes_a_core) cost->memory_bytes += bytes * times;
}

// Packing waits for its source. What the kernel reads and writes in place is prefetched, and costs
// time only if it outlasts the arithmetic.
static struct cost cost_of(const struct block *block, const struct plan *plan,
                           const struct target *target, const struct machine *machine) {
  const struct cache_costs *cache = &target->tuning->cache;
  const struct strategy *strategy = &plan->strategy;
  const double bytes = target->kernels->word_bytes;
  const double lanes = target->kernels->lanes;
  const double depth = (double)block->depth.size;
  const double cols = (double)block->cols.size;
  const double slabs = depth / (double)strategy->slab_depth;
  const double panels = (double)divide_up(block->rows.size, plan->panel_rows);
  const double dst_bytes = (double)block->rows.size * cols * bytes;

  struct cost cost = {.far_bytes = dst_bytes, .memory_bytes = dst_bytes};
  charge_reuse(&cost, machine, dst_bytes, 2 * (ceil(slabs) - 1));
  charge_reuse(&cost, machine, cols * (double)strategy->slab_depth * bytes, slabs * (panels - 1));
  double packed_bytes = 0;
  for (enum side side = LHS; side < SIDES; side++) {
    const double count = (double)block->outer[side].size * depth;
    cost.far_bytes += count * bytes;
    cost.memory_bytes += count * bytes;
    if (strategy->access[side] == IN_PLACE) continue;
    const double vectors = count / fmin(lanes, strategy->kernel->strip_width[side]);
    const double copying =
        vectors * (side == LHS ? cache->copy_cycles_a_vector : cache->transpose_cycles_a_vector);
    cost.cycles += fmax(copying, count * bytes / cache->far_bytes_a_cycle);
    packed_bytes += count * bytes;
  }
  const double arithmetic = ceil((double)block->rows.size / lanes) * cols * depth / 2;
  cost.cycles += fmax(arithmetic, (cost.far_bytes - packed_bytes) / cache->far_bytes_a_cycle);
  cost.cycles += target->tuning->threads.block_cycles;
  return cost;
}

static double simulated_cycles(int64_t n, int threads, const struct machine *machine,
                               const struct topology *topology, const struct target *target) {
  const struct product product = {.rows = n,
                                  .cols = n,
                                  .depth = n,
                                  .lhs = {NULL, 1, n},
                                  .rhs = {NULL, n, 1},
                                  .dst_row_stride = 1,
                                  .dst_col_stride = n,
                                  .batch.items = 1};
  const struct strategy strategy = strategy_choose(&product, target);
  struct plan plan;
  plan_make(&product, target, &strategy,
            &(struct resources){threads, topology->l2_bytes, WORKSPACE_BYTES}, &plan);
  assert_int_equal(plan.threads, threads);
  double free_at[MOST_CORES] = {0};
  struct cost all = {0};
  for (int64_t id = 0; id < plan.map.blocks; id++) {
    int first = 0;
    for (int t = 1; t < threads; t++) first = free_at[t] < free_at[first] ? t : first;
    const struct block block = blockmap_block(&plan.map, id);
    const struct cost cost = cost_of(&block, &plan, target, machine);
    free_at[first] += cost.cycles / (first % 2 ? machine->slow_core_speed : 1);
    all = (struct cost){fmax(all.cycles, free_at[first]), all.far_bytes + cost.far_bytes,
                        all.memory_bytes + cost.memory_bytes};
  }
  const double l3_cycles = all.far_bytes / (l3_bytes_a_cycle_a_core * topology->cores);
  return fmax(all.cycles, fmax(l3_cycles, all.memory_bytes / machine->memory_bytes_a_cycle));
}

// The share of the machine that is lost, beside every core working as well as one does alone.
static double worst_loss(const struct machine *machine, const struct kernel_list *kernels) {
  setenv("HWLOC_SYNTHETIC", machine->description, 1);
  const struct topology topology = topology_load();
  assert_in_range(topology.cores, 64, MOST_CORES);
  const struct target target = {kernels, tuning_named(machine->tuning), STRATEGY_ANY};
  const double cores = topology.cores * (1 + machine->slow_core_speed) / 2;
  double worst = 0;
  for (int64_t n = 2048; n <= 20000; n += n / 7) {
    const double alone = simulated_cycles(n, 1, machine, &topology, &target);
    const double loss =
        1 - alone / cores / simulated_cycles(n, topology.cores, machine, &topology, &target);
    worst = fmax(worst, loss);
  }
  return worst;
}

TEST(from_2048_cubed_under_a_tenth_of_64_cores_is_lost) {
  double worst = 0;
  for (int m = 0; m < LENGTH_OF(machines); m++) {
    for (int i = 0; i == 0 || kernels_supported(i - 1); i++) {
      for (enum element_type type = 0; type_is_real(type); type++) {
        const struct kernel_list *kernels = (i ? kernels_supported(i - 1) : &wide_isa)->lists[type];
        if (kernels->lanes * kernels->word_bytes > machines[m].vector_bytes) continue;
        const double loss = worst_loss(&machines[m], kernels);
        printf("machine %d, %s %s: %.1f%%\n", m, kernels->isa, elements[type].name, 100 * loss);
        worst = fmax(worst, loss);
      }
    }
  }
  assert_true(worst < 0.1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(from_2048_cubed_under_a_tenth_of_64_cores_is_lost),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
