// Says what changed between two libraries on one shape: by tracing if both are gemmscope, and
// otherwise by sampling.
#include <unistd.h>

#include "bench/compare/live.h"
#include "bench/formats/formats.h"
#include "bench/scope/scope.h"

enum { TRACES_A_SIDE = 5, WARM_NS = 5000000, TRACED_NS = 10000000 };

// Noise only ever adds time, so the least over several processes is the steadiest.
struct phases {
  double least_ns[STATE_COUNT];  // of each process's median time in a call
  int traces;
  struct label plan;
};

static bool trace_once(const struct contest *contest, int side, struct profile *profile) {
  const struct contender *contender = &contest->contenders[side];
  OWNED char *path = temporary_file(".json");
  if (!path) return false;
  const struct operand_spec operands = contest_operands(contender->shape, contest->rotate_bytes);
  struct request trace = {.kind = REQUEST_TRACE,
                          .warm_ns = WARM_NS,
                          .run_ns = TRACED_NS,
                          .call_ns = contender->first_call_ns};
  snprintf(trace.path, sizeof trace.path, "%s", path);
  struct process process = {0};
  struct reply reply;
  const bool traced = process_ask_afresh(&process, &contender->peer->launch, contender->threads,
                                         &operands, &trace, &reply) == OUTCOME_OK &&
                      profile_load(path, profile);
  process_end(&process);
  unlink(path);
  return traced && profile->items[0].calls > 0;
}

static bool add_trace(const struct contest *contest, int side, struct phases *phases) {
  struct profile profile = {0};
  const bool traced = trace_once(contest, side, &profile);
  for (enum state state = 0; traced && state < STATE_COUNT; state++) {
    const double median_ns = samples_quantile(&profile.items[0].state_samples_ns[state], 0.5);
    phases->least_ns[state] = phases->traces ? fmin(phases->least_ns[state], median_ns) : median_ns;
  }
  if (traced) phases->plan = plan_label(&profile.items[0].plan);
  phases->traces++;
  profile_free(&profile);
  return traced;
}

static const char *state_that_grew(const struct contest *contest, const struct phases *base,
                                   const struct phases *head) {
  struct growth parts[STATE_COUNT];
  for (enum state state = 0; state < STATE_COUNT; state++)
    parts[state] =
        (struct growth){state_styles[state].name, base->least_ns[state], head->least_ns[state]};
  const double loss_ns =
      contest_estimate(contest, 0, -1).value * (contest_estimate(contest, 1, 0).value - 1);
  return largest_growth(parts, STATE_COUNT, loss_ns);
}

static const char *compare_traces(const struct contest *contest, bool slower) {
  struct phases base = {0};
  struct phases head = {0};
  for (int i = 0; i < (slower ? TRACES_A_SIDE : 1); i++) {
    if (!add_trace(contest, 0, &base) || !add_trace(contest, 1, &head))
      return keep("could not be traced");
  }
  const char *growth = slower ? state_that_grew(contest, &base, &head) : keep("");
  if (strcmp(base.plan.text, head.plan.text) == 0) return growth;
  return keep_format("%s%splan changed from (%s) to (%s)", growth, *growth ? "; " : "",
                     base.plan.text, head.plan.text);
}

static const char *compare_samples(const struct contest *contest) {
  const double base_ns = contest_estimate(contest, 0, -1).value;
  struct scope scopes[2];
  struct phased_call calls[2];
  for (int side = 0; side < 2; side++) {
    const struct contender *contender = &contest->contenders[side];
    const struct operand_spec operands = contest_operands(contender->shape, contest->rotate_bytes);
    const double time_ns = side ? base_ns * contest_estimate(contest, 1, 0).value : base_ns;
    scopes[side] = scope_sample(contender->peer, &operands, contender->threads, time_ns);
    free(scopes[side].timeline.items);
    if (*scopes[side].problem)
      return keep_format("%s could not be sampled: %s", contender->peer->name,
                         scopes[side].problem);
    calls[side] = (struct phased_call){contender->peer->name, time_ns, scopes[side].shares,
                                       scopes[side].threads};
  }
  return phase_that_grew(calls[0], calls[1]);
}

const char *compare_phases(const struct contest *contest, bool slower) {
  if (contest->contenders[0].peer->identity.maker == MAKER_GEMMSCOPE &&
      contest->contenders[1].peer->identity.maker == MAKER_GEMMSCOPE) {
    return compare_traces(contest, slower);
  }
  return slower ? compare_samples(contest) : keep("");
}
