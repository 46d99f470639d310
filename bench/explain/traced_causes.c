// The causes that only the tracer's records can show.
#include <inttypes.h>

#include "bench/explain/ledger.h"

static void charge_scheduling(struct ledger *ledger, const struct call_group *g) {
  const double startup_wait_ns = g->startup_ns * (g->plan.threads - 1) / g->plan.threads;
  const double wake_ns =
      g->state_ns[STATE_WAKE] - startup_wait_ns - g->planning_wait_ns - g->late_ns;
  const double workers = g->calls * (g->plan.threads - 1);
  ledger_charge(ledger, CAUSE_START_UP, g->startup_ns,
                "loading the topology and starting threads took %s, once",
                ledger_a_call(ledger, g->startup_ns * g->calls).text);
  ledger_charge(
      ledger, CAUSE_DESCHEDULED,
      g->descheduled_ns + g->stalled_chores_ns + g->late_ns + g->stalled_idle_ns,
      "in a call, a thread had no core for %s while working and %s while due to join, and idled "
      "%s for want of one",
      ledger_a_call(ledger, g->descheduled_ns + g->stalled_chores_ns).text,
      ledger_a_call(ledger, g->late_ns).text, ledger_a_call(ledger, g->stalled_idle_ns).text);
  ledger_charge(
      ledger, CAUSE_WAKE_UP, wake_ns,
      "handing out work and joining took %s a call; of %.0f workers, %.0f were asleep and %.0f "
      "never joined",
      ledger_a_call(ledger, wake_ns).text, workers, g->found_asleep, g->absent);
  const double idle_ns = g->state_ns[STATE_IDLE] - g->stalled_idle_ns;
  ledger_charge(ledger, CAUSE_IMBALANCE, idle_ns,
                "threads waited %s a call for the last of %" PRId64 " blocks",
                ledger_a_call(ledger, idle_ns).text, g->plan.blocks);
}

// Threads that fault side by side contend in the kernel, which can double the time.
static void charge_page_faults(struct ledger *ledger, const struct call_group *g) {
  const double faulting_ns = g->page_faults * ledger->limits->page_fault_ns;
  ledger_charge(ledger, CAUSE_PAGE_FAULTS,
                ledger_take_excess(ledger, faulting_ns * fmin(g->plan.threads, 2)),
                "a call touched %.0f new pages, which takes %s", g->page_faults / g->calls,
                ledger_a_call(ledger, faulting_ns).text);
}

// A vector that straddles two cache lines costs about one more cycle. Kernels store C once a slab,
// and load an operand that they read in place once for each strip.
static void charge_likely_misalignment(struct ledger *ledger, const struct call_group *g) {
  enum { LEAST_EXCESS_PERCENT = 8 };
  const struct plan_summary *plan = &g->plan;
  const enum side loaded = plan->flipped ? RHS : LHS;
  const double strip_cols =
      fmin(plan->tile[!loaded], (double)(plan->flipped ? g->shape.call.rows : g->shape.call.cols));
  const double loading = plan->packs[loaded] ? 0 : g->misaligned_ns[loaded] / fmax(strip_cols, 1);
  const double storing = g->misaligned_ns[DST] / fmax(plan->slab_depth, 1);
  const double straddling_ns = 2 * ledger->ideal_ns * (loading + storing) / g->wall_ns;
  if (ledger->limits->speedups[REMEDY_ALIGNMENT] > 0 ||
      100 * ledger->excess_ns < LEAST_EXCESS_PERCENT * ledger->ideal_ns)
    return;
  const double lost_ns = ledger_take_excess(ledger, straddling_ns);
  ledger_charge(
      ledger, CAUSE_MISALIGNED, lost_ns,
      "likely, since %c starts off a cache line and tiles take %s a call more than the peak allows",
      "ABC"[loading > storing ? loaded : DST], ledger_a_call(ledger, lost_ns).text);
}

static bool is_tiny(const struct call_group *g) {
  return is_one_of(g->plan.strategy, "tiny tiny-dot");
}

static void charge_work(struct ledger *ledger, const struct call_group *g) {
  const double copying_ns = g->state_ns[STATE_PACK_LHS] + g->state_ns[STATE_PACK_RHS];
  const double lhs_ns = ledger->packing_ns * g->state_ns[STATE_PACK_LHS] / fmax(copying_ns, 1);
  ledger_charge(ledger, CAUSE_PACKING, ledger->packing_ns,
                "copying A takes %s a call and B %s, against %s of arithmetic at the peak",
                ledger_a_call(ledger, lhs_ns).text,
                ledger_a_call(ledger, ledger->packing_ns - lhs_ns).text,
                ledger_a_call(ledger, ledger->ideal_ns).text);
  ledger_charge(ledger, CAUSE_REDUCING, g->state_ns[STATE_REDUCE],
                "adding up or transposing the sums into C takes %s a call",
                ledger_a_call(ledger, g->state_ns[STATE_REDUCE]).text);
  charge_page_faults(ledger, g);
  const double fill = fmax(g->plan.tile_fill, 0.01);
  ledger_charge(ledger, CAUSE_RAGGED, ledger_take_excess(ledger, ledger->ideal_ns * (1 / fill - 1)),
                "only %.0f%% of the vector lanes hold elements of the product", 100 * fill);
  charge_memory(ledger);
  charge_subnormals(ledger, g->subnormal_ns / g->wall_ns);
  if (!is_tiny(g)) charge_likely_misalignment(ledger, g);
  charge_the_rest(ledger);
}

// Planning, reserving and leaving, less what start-up and stalls explain.
static double chores_ns(const struct call_group *g) {
  const double planning_ns =
      g->state_ns[STATE_PLAN] - g->startup_ns / g->plan.threads + g->planning_wait_ns;
  return planning_ns + g->state_ns[STATE_RESERVE] + g->state_ns[STATE_LEAVE] - g->stalled_chores_ns;
}

// A tiny call has no state but the kernel to put its overhead in.
static double take_tiny_overhead(struct ledger *ledger, const struct call_group *g) {
  static const double longest_overhead_ns = 300;
  if (!is_tiny(g)) return 0;
  charge_likely_misalignment(ledger, g);
  return ledger_take_excess(ledger,
                            g->subnormal_ns > 0 ? g->calls * longest_overhead_ns : INFINITY);
}

static void charge_smallness(struct ledger *ledger, const struct call_group *g) {
  const double unused_cores_ns = ledger->core_ns - ledger->threads_ns;
  const bool was_refused_threads = g->plan.threads_wanted > g->plan.threads;
  if (was_refused_threads) {
    ledger_charge(ledger, CAUSE_NO_WORKERS, unused_cores_ns,
                  "the calls wanted %d threads and got %d", g->plan.threads_wanted,
                  g->plan.threads);
  }
  ledger_charge(
      ledger, CAUSE_TOO_SMALL,
      chores_ns(g) + take_tiny_overhead(ledger, g) + (was_refused_threads ? 0 : unused_cores_ns),
      "a call takes %s on %d of %d cores, and its arithmetic at the peak %s",
      ledger_a_call(ledger, ledger->threads_ns).text, g->plan.threads, ledger->limits->cores,
      ledger_a_call(ledger, ledger->ideal_ns).text);
}

// Subnormals can make a small product long, and then its unused cores are not what is wrong.
static double usable_cores(const struct call_group *g, const struct limits *limits) {
  enum { STRIKING_SLOWDOWN = 8, OVERHEAD_NS = 100 };
  const double usual_ns =
      g->calls * (call_operations(&g->shape.call) / limits->peak_gflops + OVERHEAD_NS);
  if (g->subnormal_ns > STRIKING_SLOWDOWN * usual_ns) return g->plan.threads;
  return fmax(fmin(g->plan.threads_allowed, limits->cores), g->plan.threads);
}

void find_traced_losses(const struct call_group *g, const struct limits *limits,
                        struct losses *losses) {
  const double kernel_ns = g->state_ns[STATE_KERNEL] + g->state_ns[STATE_KERNEL_PACKING_LHS] +
                           g->state_ns[STATE_KERNEL_PACKING_RHS];
  const double packing_ns = g->state_ns[STATE_PACK_LHS] + g->state_ns[STATE_PACK_RHS];
  const double working_ns = fmax(kernel_ns + packing_ns, 1);
  const bool confined = g->plan.threads > 1 && g->plan.cores == 1;
  double running_share = fmax(1 - g->descheduled_ns / working_ns, 0);
  if (confined) running_share = fmin(running_share, g->wall_ns / working_ns);
  struct ledger ledger = {.shape = &g->shape,
                          .limits = limits,
                          .calls = g->calls,
                          .threads = g->plan.threads,
                          .threads_ns = g->wall_ns * g->plan.threads,
                          .core_ns = g->wall_ns * usable_cores(g, limits),
                          .packing_ns = packing_ns * running_share,
                          .losses = losses};
  ledger_open(&ledger, kernel_ns * running_share);
  charge_cured(&ledger);
  if (confined) {
    charge_confinement(&ledger);
  } else {
    charge_smallness(&ledger, g);
    charge_scheduling(&ledger, g);
  }
  charge_work(&ledger, g);
}
