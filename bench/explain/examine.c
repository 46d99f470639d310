#include "bench/explain/examine.h"

#include "bench/timing/fairness.h"

// Above this share of the peak, no change but more threads has room for a sure gain.
static const double no_room_above = 0.93;

// Tracing adds a twentieth or more to a short call, and a traced stretch can have bad luck. If the
// timing had it too, only the trace can show that threads lost their cores.
static bool trace_stands_for_timing(const struct examination *e) {
  static const double shortest_call_ns = 20000;
  static const double most_slowdown = 1.3;
  const double call_ns = e->patient.call_ns;
  return e->traced && call_ns >= shortest_call_ns &&
         (e->was_unstable || e->traced->timelines_wall_ns <= most_slowdown * call_ns);
}

static double threads_ns_of(const struct call_group *group, size_t call) {
  double sum_ns = 0;
  for (enum state state = 0; state < STATE_COUNT; state++)
    sum_ns += group->state_samples_ns[state].items[call];
  return sum_ns;
}

// The timing is a median, so calls that stalled are left out of its phases too.
static void take_traced_phases(const struct call_group *group, struct explanation *found) {
  struct samples calls_ns = {0};
  for (size_t call = 0; call < (size_t)group->calls; call++)
    samples_add(&calls_ns, threads_ns_of(group, call));
  const double longest_ns = 2 * median_of(calls_ns.items, calls_ns.count);
  double all_ns = 0;
  for (size_t call = 0; call < calls_ns.count; call++) {
    if (calls_ns.items[call] > longest_ns) continue;
    all_ns += calls_ns.items[call];
    for (enum state state = 0; state < STATE_COUNT; state++)
      found->phases[phase_of_state(state)] += group->state_samples_ns[state].items[call];
  }
  for (enum phase phase = 0; phase < PHASE_COUNT; phase++) found->phases[phase] /= all_ns;
  samples_free(&calls_ns);
  found->method = METHOD_TRACED;
  found->problem = keep("");
}

static void take_traced(const struct call_group *group, struct explanation *found) {
  if (!explanation_has_phases(found)) take_traced_phases(group, found);
  found->threads = group->plan.threads;
  found->kernel_name =
      keep_format("%s %dx%d", group->plan.isa, group->plan.tile[LHS], group->plan.tile[RHS]);
  found->origin = TIMELINE_TRACED;
  found->timeline.count = 0;
  FOR_EACH (stretch, group->timeline) APPEND(&found->timeline, *stretch);
}

static void take_sampled(const struct scope *scope, struct explanation *found) {
  found->problem = scope->problem;
  if (*scope->problem) return;
  found->method = scope->by_names ? METHOD_NAMED : METHOD_SAMPLED;
  found->threads = scope->threads;
  found->kernel_name = scope->kernel_name;
  found->timeline = scope->timeline;
  found->origin = scope->in_order ? TIMELINE_FOLDED : TIMELINE_UNORDERED;
  memcpy(found->phases, scope->shares, sizeof found->phases);
}

static struct limits measure_limits(const struct examination *e, struct explanation *found) {
  const struct patient *patient = &e->patient;
  const struct call *call = &patient->shape->call;
  const double bytes = compulsory_bytes(call);
  const struct limits limits =
      explain_limits(call->type, fmax(bytes, (double)patient->rotate_bytes),
                     found->threads ? found->threads : patient->threads, e->unit);
  const double peak_gflops = limits.peak_gflops * fmin(patient->threads, limits.cores);
  found->peak_share = call_operations(call) / patient->call_ns / peak_gflops;
  found->bandwidth_share = limits.bandwidth > 0 ? bytes / patient->call_ns / limits.bandwidth : 0;
  return limits;
}

static struct remedies try_remedies(const struct examination *e, struct explanation *found,
                                    struct limits *limits) {
  const struct patient *patient = &e->patient;
  struct remedies remedies = remedies_for(patient->shape, patient->threads, limits->cores);
  for (struct remedy *r = remedies.items; r < remedies.items + remedies.count; r++) {
    r->is_outdone = found->peak_share > no_room_above && r->threads <= patient->threads;
    r->speedup = r->is_outdone;
  }
  remedies_try(patient, e->allowance_s, &remedies);
  for (enum remedy_kind kind = 0; kind < REMEDY_KINDS; kind++) {
    const struct remedy *best = remedies_best(&remedies, kind);
    limits->speedups[kind] = best ? best->speedup : 0;
  }
  for (const struct remedy *r = remedies.items; r < remedies.items + remedies.count; r++) {
    if (r->speedup <= 1 && !r->is_outdone)
      APPEND(r->speedup > 0 ? &found->no_gain : &found->untried, r->name);
  }
  return remedies;
}

// Each gain goes to the largest loss that it may answer, and that has no advice yet.
static void give_advice(const struct examination *e, const struct remedies *remedies,
                        const struct losses *losses, struct explanation *found) {
  for (enum remedy_kind kind = 0; kind < REMEDY_KINDS; kind++) {
    const struct remedy *best = remedies_best(remedies, kind);
    if (!best || best->speedup <= 1) continue;
    const char *advice =
        keep_format("%s, which timed %.2fx as fast: %s", best->instruction, best->speedup,
                    bench_command(&best->shape, best->threads, e->options));
    size_t i = 0;
    while (i < losses->count && (*found->causes.items[i].advice ||
                                 !(cause_styles[losses->items[i].cause].remedies >> kind & 1)))
      i++;
    if (i < losses->count) {
      found->causes.items[i].advice = advice;
    } else {
      APPEND(&found->other_advice, advice);
    }
  }
}

// Takes the tracer's own cost out: each phase gets its sampled time, shared among its states as
// traced.
static void fit_to_samples(struct call_group *group, const struct scope *scope, double call_ns) {
  static const enum state usual_states[PHASE_COUNT] = {STATE_KERNEL, STATE_PACK_LHS, STATE_IDLE,
                                                       STATE_PLAN};
  double traced_ns[PHASE_COUNT] = {0};
  for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
    group->state_ns[usual_states[phase]] += 1;
  for (enum state state = 0; state < STATE_COUNT; state++)
    traced_ns[phase_of_state(state)] += group->state_ns[state];
  const double shrinkage = group->calls * call_ns / group->wall_ns;
  group->wall_ns *= shrinkage;
  group->subnormal_ns *= shrinkage;
  group->descheduled_ns = 0;
  for (enum state state = 0; state < STATE_COUNT; state++) {
    const enum phase phase = phase_of_state(state);
    group->state_ns[state] *=
        group->wall_ns * group->plan.threads * scope->shares[phase] / traced_ns[phase];
  }
  group->startup_ns = group->planning_wait_ns = group->late_ns = 0;
  group->stalled_chores_ns = group->stalled_idle_ns = 0;
}

static void find_losses(const struct examination *e, const struct scope *scope,
                        const struct limits *limits, struct losses *losses) {
  const struct patient *patient = &e->patient;
  if (e->traced) {
    struct call_group group = *e->traced;
    group.shape = *patient->shape;  // a trace knows neither alpha nor the offset
    if (scope->threads > 0) fit_to_samples(&group, scope, patient->call_ns);
    find_traced_losses(&group, limits, losses);
  } else if (!*scope->problem) {
    const bool narrow = peer_kernel_is_narrow(patient->peer);
    find_sampled_losses(
        &(struct sampled_call){
            .shape = patient->shape,
            .scope = scope,
            .time_ns = patient->call_ns,
            .threads_allowed = patient->threads,
            .narrow_kernel = narrow ? patient->peer->identity.kernel.text : NULL},
        limits, losses);
  }
}

struct explanation *examine(const struct examination *e) {
  const struct patient *patient = &e->patient;
  struct explanation *found = explanation_create();
  struct scope scope = {.problem = ""};
  if (!trace_stands_for_timing(e)) {
    const struct operand_spec operands = contest_operands(patient->shape, patient->rotate_bytes);
    scope = scope_sample(patient->peer, &operands, patient->threads, patient->call_ns);
    take_sampled(&scope, found);
  }
  if (e->traced) take_traced(e->traced, found);
  if (!e->seeks_causes) return found;
  struct limits limits = measure_limits(e, found);
  const struct remedies remedies = try_remedies(e, found, &limits);
  struct losses losses = {.count = 0};
  find_losses(e, &scope, &limits, &losses);
  found->has_causes = explanation_has_phases(found);
  for (const struct loss *loss = losses.items; loss < losses.items + losses.count; loss++) {
    APPEND(&found->causes, (struct cause_record){.cause = keep(cause_styles[loss->cause].name),
                                                 .evidence = keep(loss->evidence),
                                                 .advice = keep(""),
                                                 .share = loss->share});
  }
  give_advice(e, &remedies, &losses, found);
  return found;
}
