#include "bench/explain/causes.h"

#include <inttypes.h>

#define CAUSE_NAME(ID, name) name,
const char *const cause_names[CAUSE_COUNT] = {CAUSES(CAUSE_NAME)};

static const double smallest_share = 0.05;

// Good kernels fall this far short of the peak, in loop edges and cache misses.
static const double usual_kernel_shortfall = 0.15;

// The time of every thread, less what has been given a cause so far.
struct ledger {
  const struct call_group *group;
  const struct limits *limits;
  double core_ns;        // the whole that shares are taken of
  double running_share;  // of the time in blocks, the part that had a core
  double ideal_ns;       // the multiply-adds at the peak
  double excess_ns;      // kernel time past that, and still unexplained
  struct loss *losses;
  int count;
};

double compulsory_bytes(const struct call *call) {
  const double operands = (double)(call->rows + call->cols) * (double)call->depth;
  return (operands + (double)call->rows * (double)call->cols) * call_element(call)->bytes;
}

const char *aliasing_dimension(const struct call *call) {
  enum { ALIASING_BYTES = 2048, CACHE_WAYS = 8 };
  for (enum side m = LHS; m < MATRICES; m++) {
    const bool aliases = call->leading[m] * call_element(call)->bytes % ALIASING_BYTES == 0;
    if (aliases && call_storage(call, m).lines > CACHE_WAYS) return leading_names[m];
  }
  return NULL;
}

PRINTF_LIKE(5)
static void charge(struct ledger *ledger, enum cause cause, double lost_ns, const char *advice,
                   const char *evidence, ...) {
  const double share = lost_ns / ledger->core_ns;
  if (!(share >= smallest_share)) return;
  int at = ledger->count++;
  for (; at > 0 && ledger->losses[at - 1].share < share; at--)
    ledger->losses[at] = ledger->losses[at - 1];
  struct loss *loss = &ledger->losses[at];
  *loss = (struct loss){.cause = cause, .share = share, .advice = advice};
  va_list arguments;
  va_start(arguments, evidence);
  vsnprintf(loss->evidence, sizeof loss->evidence, evidence, arguments);
  va_end(arguments);
}

static double take_excess(struct ledger *ledger, double wanted_ns) {
  const double taken_ns = fmax(fmin(wanted_ns, ledger->excess_ns), 0);
  ledger->excess_ns -= taken_ns;
  return taken_ns;
}

static struct label a_call(const struct ledger *ledger, double total_ns) {
  return duration_label(fmax(total_ns, 0) / ledger->group->calls);
}

static void charge_scheduling(struct ledger *ledger) {
  const struct call_group *g = ledger->group;
  const double startup_wait_ns = g->startup_ns * (g->plan.threads - 1) / g->plan.threads;
  const double wake_ns =
      g->state_ns[STATE_WAKE] - startup_wait_ns - g->planning_wait_ns - g->late_ns;
  const double workers = g->calls * (g->plan.threads - 1);
  charge(ledger, CAUSE_START_UP, g->startup_ns,
         "Nothing: it happens once. Make one call early if its latency matters.",
         "loading the topology and starting threads took %s",
         duration_label(g->startup_ns / g->plan.threads).text);
  charge(ledger, CAUSE_DESCHEDULED,
         g->descheduled_ns + g->stalled_chores_ns + g->late_ns + g->stalled_idle_ns,
         "Stop whatever shares these cores, or lower GEMMSCOPE_NUM_THREADS to the cores that are "
         "free.",
         "in a call, threads had no core for %s while working and %s while due to join, and idled "
         "%s for want of one",
         a_call(ledger, g->descheduled_ns + g->stalled_chores_ns).text,
         a_call(ledger, g->late_ns).text, a_call(ledger, g->stalled_idle_ns).text);
  charge(ledger, CAUSE_WAKE_UP, wake_ns,
         g->found_asleep > workers / 4
             ? "Workers sleep 0.5 ms after a call. Make calls back to back, or merge them into "
               "larger ones."
             : "Merge calls into larger ones, so that handing out the work is paid for once.",
         "handing out work and joining took %s a call; of %.0f workers, %.0f were asleep and %.0f "
         "never joined",
         a_call(ledger, wake_ns).text, workers, g->found_asleep, g->absent);
  const double idle_ns = g->state_ns[STATE_IDLE] - g->stalled_idle_ns;
  charge(ledger, CAUSE_IMBALANCE, idle_ns,
         "Use a larger product, or a thread count that divides the blocks evenly.",
         "threads waited %s a call for the last of %" PRId64 " blocks",
         a_call(ledger, idle_ns).text, g->plan.blocks);
}

static void charge_memory(struct ledger *ledger) {
  const struct call_group *g = ledger->group;
  const double bytes = compulsory_bytes(&g->shape.call);
  const double bandwidth = ledger->limits->bandwidth;
  const double floor_ns = bandwidth > 0 ? g->calls * g->plan.threads * bytes / bandwidth : 0;
  if (floor_ns < ledger->ideal_ns / 4) return;
  // Transfers that outlast the arithmetic explain up to twice their time at the best bandwidth.
  const double lost_ns = take_excess(ledger, floor_ns > ledger->ideal_ns ? 2 * floor_ns : floor_ns);
  charge(
      ledger, CAUSE_MEMORY, lost_ns,
      "Do more work on each byte: batch more rows or columns into a call, or use a smaller type.",
      "moving %s takes %s at the measured %.1f GB/s, and the arithmetic %s",
      bytes_label(bytes).text, duration_label(bytes / bandwidth).text, bandwidth,
      a_call(ledger, ledger->ideal_ns / g->plan.threads).text);
}

// Threads that fault side by side contend in the kernel, which can double the time.
static void charge_page_faults(struct ledger *ledger) {
  const struct call_group *g = ledger->group;
  const double fault_ns = ledger->limits->page_fault_ns;
  charge(ledger, CAUSE_PAGE_FAULTS,
         take_excess(ledger, g->page_faults * fault_ns * fmin(g->plan.threads, 2)),
         "Reuse C's memory from call to call (in NumPy, pass out=).",
         "a call touched %.0f new pages, and one takes %s", g->page_faults / g->calls,
         duration_label(fault_ns).text);
}

static void charge_aliasing(struct ledger *ledger) {
  const char *dimension = aliasing_dimension(&ledger->group->shape.call);
  const double speedup = ledger->limits->padded_speedup;
  static const char advice[] =
      "Pad the leading dimension by 16 elements; bench --pad 16 shows the gain.";
  if (!dimension) return;
  if (speedup > 1) {
    const double lost_ns = ledger->group->wall_ns * ledger->group->plan.threads * (1 - 1 / speedup);
    charge(ledger, CAUSE_ALIASING, take_excess(ledger, lost_ns), advice,
           "%s is a multiple of 2 KiB, and the shape timed %.2fx as fast with padding", dimension,
           speedup);
  } else if (speedup == 0 && ledger->excess_ns > 2 * usual_kernel_shortfall * ledger->ideal_ns) {
    const double lost_ns = take_excess(ledger, ledger->excess_ns);
    charge(ledger, CAUSE_ALIASING, lost_ns, advice,
           "likely, since %s is a multiple of 2 KiB and nothing else explains %s of kernel time a "
           "call",
           dimension, a_call(ledger, lost_ns).text);
  }
}

static void charge_work(struct ledger *ledger) {
  const struct call_group *g = ledger->group;
  const double lhs_ns = g->state_ns[STATE_PACK_LHS] * ledger->running_share;
  const double rhs_ns = g->state_ns[STATE_PACK_RHS] * ledger->running_share;
  charge(ledger, CAUSE_PACKING, lhs_ns + rhs_ns,
         (lhs_ns >= rhs_ns
              ? "Give A more columns of B to be reused on, or store it the other way round."
              : "Give B more rows of A to be reused on, or store it the other way round."),
         "copying A takes %s a call and B %s, against %s of arithmetic at the peak",
         a_call(ledger, lhs_ns).text, a_call(ledger, rhs_ns).text,
         a_call(ledger, ledger->ideal_ns).text);
  charge(ledger, CAUSE_REDUCING, g->state_ns[STATE_REDUCE],
         "Store C the other way round, or use fewer, larger calls.",
         "adding up or transposing the sums into C takes %s a call",
         a_call(ledger, g->state_ns[STATE_REDUCE]).text);
  charge_page_faults(ledger);
  if (ledger->limits->padded_speedup > 0) charge_aliasing(ledger);
  const double fill = fmax(g->plan.tile_fill, 0.01);
  const double ragged_ns = take_excess(ledger, ledger->ideal_ns * (1 / fill - 1));
  charge(ledger, CAUSE_RAGGED, ragged_ns,
         "Round the sizes up to multiples of 16: the extra work is already being done.",
         "only %.0f%% of the vector lanes hold elements of the product", 100 * fill);
  charge_memory(ledger);
  if (ledger->limits->padded_speedup == 0) charge_aliasing(ledger);
  if (ledger->excess_ns <= usual_kernel_shortfall * ledger->ideal_ns) return;
  charge(ledger, CAUSE_BELOW_PEAK, ledger->excess_ns,
         "Expect this with a short depth or few columns. Otherwise look for operands that are "
         "not in cache, a busy sibling core or a lower clock.",
         "tiles take %s a call more than the peak allows, with no other cause measured",
         a_call(ledger, ledger->excess_ns).text);
}

// Planning, reserving and leaving, less what start-up and stalls explain.
static double chores_ns(const struct call_group *g) {
  const double planning_ns =
      g->state_ns[STATE_PLAN] - g->startup_ns / g->plan.threads + g->planning_wait_ns;
  return planning_ns + g->state_ns[STATE_RESERVE] + g->state_ns[STATE_LEAVE] - g->stalled_chores_ns;
}

static void charge_smallness(struct ledger *ledger) {
  const struct call_group *g = ledger->group;
  const double unused_cores_ns = ledger->core_ns - g->wall_ns * g->plan.threads;
  const bool was_refused_threads = g->plan.threads_wanted > g->plan.threads;
  if (was_refused_threads) {
    charge(ledger, CAUSE_NO_WORKERS, unused_cores_ns,
           "Workers serve one caller at a time. If your own threads keep the cores busy, nothing "
           "is lost.",
           "the calls wanted %d threads and got %d", g->plan.threads_wanted, g->plan.threads);
  }
  // A tiny call has no state but the kernel to put its overhead in.
  const double overhead_ns =
      is_one_of(g->plan.strategy, "tiny tiny-dot") ? take_excess(ledger, INFINITY) : 0;
  charge(ledger, CAUSE_TOO_SMALL,
         chores_ns(g) + overhead_ns + (was_refused_threads ? 0 : unused_cores_ns),
         "Merge calls that share an operand into one, or run separate products on threads of your "
         "own.",
         "a call takes %s on %d of %d cores, and its arithmetic at the peak %s",
         a_call(ledger, g->wall_ns).text, g->plan.threads, ledger->limits->cores,
         a_call(ledger, ledger->ideal_ns / g->plan.threads).text);
}

static struct ledger open_ledger(const struct call_group *g, const struct limits *limits) {
  const double usable_cores = fmax(fmin(g->plan.threads_allowed, limits->cores), g->plan.threads);
  const double kernel_ns = g->state_ns[STATE_KERNEL] + g->state_ns[STATE_KERNEL_PACKING_LHS] +
                           g->state_ns[STATE_KERNEL_PACKING_RHS];
  const double working_ns = kernel_ns + g->state_ns[STATE_PACK_LHS] + g->state_ns[STATE_PACK_RHS];
  const double running_share = fmax(1 - g->descheduled_ns / fmax(working_ns, 1), 0);
  const double ideal_ns = g->calls * call_operations(&g->shape.call) / limits->peak_gflops;
  return (struct ledger){.group = g,
                         .limits = limits,
                         .core_ns = g->wall_ns * usable_cores,
                         .running_share = running_share,
                         .ideal_ns = ideal_ns,
                         .excess_ns = fmax(kernel_ns * running_share - ideal_ns, 0)};
}

int find_losses(const struct call_group *group, const struct limits *limits,
                struct loss losses[CAUSE_COUNT]) {
  struct ledger ledger = open_ledger(group, limits);
  ledger.losses = losses;
  charge_smallness(&ledger);
  charge_scheduling(&ledger);
  charge_work(&ledger);
  return ledger.count;
}
