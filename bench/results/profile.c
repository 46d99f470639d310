#include "bench/results/profile.h"

#include <inttypes.h>

// Planning takes microseconds, so anything this long was loading the topology or starting threads.
static const double startup_threshold_ns = 200e3;

// A worker with a core to run on arrives well within these.
static const double arrival_when_spinning_ns = 20e3;
static const double arrival_when_asleep_ns = 400e3;

// Reserving, leaving and handing out work take microseconds, so any time past this was without a
// core. Thread CPU time cannot tell: reading it is where the scheduler often steps in.
static const double longest_chore_ns = 100e3;

static size_t part_of(const struct profile *profile, double number) {
  size_t low = 0;
  for (size_t high = profile->part_ends ? profile->part_ends->count : 0; low < high;) {
    const size_t middle = (low + high) / 2;
    if (number < profile->part_ends->items[middle]) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

static struct call_group *group_of(struct profile *profile, const struct traced_call *call) {
  const struct {
    struct shape_key shape;
    int32_t threads_wanted, threads_allowed;
    int64_t is_confined;
    size_t part;
  } key = {shape_key(&call->shape, call->plan.threads, false), call->plan.threads_wanted,
           call->plan.threads_allowed, call->plan.cores == 1, part_of(profile, call->number)};
  const size_t at = index_add(&profile->index, &key, sizeof key, profile->count);
  if (at == profile->count)
    APPEND(profile,
           (struct call_group){.shape = call->shape, .plan = call->plan, .part = key.part});
  return &profile->items[at];
}

static double stall_in(double chore_ns) { return fmax(chore_ns - longest_chore_ns, 0); }

static void add_arrival(struct call_group *group, const struct traced_thread *worker,
                        double plan_ns) {
  const bool fresh = plan_ns > startup_threshold_ns;
  const double arrival_ns =
      worker->was_asleep || fresh ? arrival_when_asleep_ns : arrival_when_spinning_ns;
  const double wait_ns = worker->state_ns[STATE_WAKE] - plan_ns;
  if (wait_ns > arrival_ns) group->late_ns += wait_ns - (worker->was_asleep ? arrival_ns : 0);
  group->found_asleep += worker->was_asleep;
  group->absent += !worker->joined;
}

// Sorts one call's waiting by cause, which cannot be done from totals.
static void add_waits(struct call_group *group, const struct traced_thread *threads) {
  const int count = group->plan.threads;
  const double plan_ns = threads[0].state_ns[STATE_PLAN];
  if (plan_ns > startup_threshold_ns) {
    group->startup_ns += plan_ns * count;
  } else {
    group->planning_wait_ns += plan_ns * (count - 1);
  }
  double idle_ns = 0;
  double all_idle_ns = INFINITY;  // the work was done, and the caller had not noticed
  double longest_stall_ns = 0;
  for (const struct traced_thread *thread = threads; thread < threads + count; thread++) {
    const double *state_ns = thread->state_ns;
    const double chores_ns = stall_in(state_ns[STATE_RESERVE] + state_ns[STATE_LEAVE]);
    const double handing_out_ns = thread == threads ? stall_in(state_ns[STATE_WAKE]) : 0;
    idle_ns += state_ns[STATE_IDLE];
    if (thread->joined) all_idle_ns = fmin(all_idle_ns, state_ns[STATE_IDLE]);
    group->descheduled_ns += thread->descheduled_ns;
    group->stalled_chores_ns += chores_ns;
    group->late_ns += handing_out_ns;
    group->page_faults += thread->page_faults;
    longest_stall_ns = fmax(longest_stall_ns, thread->descheduled_ns + chores_ns + handing_out_ns);
    if (thread > threads) add_arrival(group, thread, plan_ns);
  }
  group->stalled_idle_ns +=
      fmin(idle_ns, longest_stall_ns * (count - 1) + stall_in(all_idle_ns) * count);
}

// Keeps whichever is nearer to the geometric mean so far, which a few stalls hardly move.
static void choose_timeline(struct call_group *group, double wall_ns) {
  group->sum_of_log_wall_ns += log1p(wall_ns);
  const double usual = group->sum_of_log_wall_ns / group->calls;
  group->timeline_is_of_last_call =
      group->calls == 1 ||
      fabs(log1p(wall_ns) - usual) <= fabs(log1p(group->timelines_wall_ns) - usual);
  if (!group->timeline_is_of_last_call) return;
  group->timelines_wall_ns = wall_ns;
  group->timeline.count = 0;
}

void profile_add_span(struct call_group *group, int thread, enum state state, double duration_ns) {
  double shares[PHASE_COUNT] = {0};
  shares[phase_of_state(state)] = 1;
  if (group->timeline_is_of_last_call)
    timeline_add(&group->timeline, thread, duration_ns / fmax(group->timelines_wall_ns, 1), shares);
}

struct call_group *profile_add_call(struct profile *profile, const struct traced_call *call) {
  struct call_group *group = group_of(profile, call);
  for (enum state state = 0; state < STATE_COUNT; state++) {
    double state_ns = 0;
    for (int t = 0; t < call->plan.threads; t++) state_ns += call->threads[t].state_ns[state];
    group->state_ns[state] += state_ns;
    samples_add(&group->state_samples_ns[state], state_ns);
  }
  group->all_calls = ++group->calls;
  group->all_ns = group->wall_ns += call->wall_ns;
  add_waits(group, call->threads);
  for (enum side m = LHS; m < MATRICES; m++)
    group->misaligned_ns[m] += call->misaligned[m] * call->wall_ns;
  group->subnormal_ns += call->met_subnormals * call->wall_ns;
  choose_timeline(group, call->wall_ns);
  return group;
}

static size_t total_of(const struct index *index, const struct call_group *group) {
  const struct shape_key key = shape_key(&group->shape, group->plan.threads, false);
  return index_find(index, &key, sizeof key);
}

// Shares each shape's totals among its groups, as its kept calls are shared.
static void add_totals(struct profile *profile, const struct shape_totals *totals) {
  OWNED_INDEX struct index index = {0};
  OWNED struct shape_total *kept = allocate(totals->count, sizeof *kept);
  FOR_EACH (total, *totals) {
    const struct shape_key key = shape_key(&total->shape, total->threads, false);
    index_add(&index, &key, sizeof key, (size_t)(total - totals->items));
  }
  FOR_EACH (group, *profile) {
    const size_t at = total_of(&index, group);
    if (at == INDEX_MISSING) continue;
    kept[at].calls += group->calls;
    kept[at].total_ns += group->wall_ns;
  }
  FOR_EACH (group, *profile) {
    const size_t at = total_of(&index, group);
    if (at == INDEX_MISSING) continue;
    group->all_calls *= fmax(totals->items[at].calls / kept[at].calls, 1);
    group->all_ns *= fmax(totals->items[at].total_ns / fmax(kept[at].total_ns, 1), 1);
  }
  FOR_EACH (total, *totals) {
    if (kept[total - totals->items].calls > 0) continue;
    APPEND(profile,
           (struct call_group){
               .shape = total->shape, .all_calls = total->calls, .all_ns = total->total_ns});
  }
}

static int by_time(const void *a, const void *b) {
  return compare_numbers(((const struct call_group *)b)->all_ns,
                         ((const struct call_group *)a)->all_ns);
}

void profile_finish(struct profile *profile, const struct shape_totals *totals) {
  index_free(&profile->index);
  add_totals(profile, totals);
  if (profile->count) qsort(profile->items, profile->count, sizeof *profile->items, by_time);
}

void profile_free(struct profile *profile) {
  FOR_EACH (group, *profile) {
    for (enum state state = 0; state < STATE_COUNT; state++)
      samples_free(&group->state_samples_ns[state]);
    free(group->timeline.items);
  }
  free(profile->items);
  index_free(&profile->index);
}

struct label plan_label(const struct plan_summary *plan) {
  static const char *const packed[] = {"nothing", "A", "B", "A and B"};
  const bool borrowed = is_one_of(plan->provider, "openmp openblas");
  return make_label(
      "%.12s, %.12s %dx%d, threads %d%s, blocks %" PRId64 ", slab depth %d%s, packs %s",
      plan->strategy, plan->isa, plan->tile[LHS], plan->tile[RHS], plan->threads,
      borrowed ? make_label(" (%s)", plan->provider).text : "", plan->blocks, plan->slab_depth,
      plan->depth_pieces > 1 ? make_label(", depth split in %d", plan->depth_pieces).text : "",
      packed[plan->packs[LHS] + 2 * plan->packs[RHS]]);
}
